"""Saved models: their cards, the catalogue, saving, loading and export."""
