"""Layers that compute what their stock Keras equivalents do, faster on a CPU."""
