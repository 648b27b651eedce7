"""`adapt`, on the shipped anywear."""

import warnings
from dataclasses import replace

import numpy as np
import phones
import pytest
from scipy.signal import resample_poly

import har_zoo
from har_zoo import HarZooError
from har_zoo.adaptation import NotAdaptedWarning, mounting, refitting
from har_zoo.datasets import Windows
from har_zoo.finetuning import score
from har_zoo.training.linear import moments_of


@pytest.fixture(scope="module")
def source(wearers):
    return wearers[wearers.subject <= 6][::2]


@pytest.fixture(scope="module")
def target(wearers):
    return wearers[wearers.subject > 8]


def quietly(*arguments, **options):
    with warnings.catch_warnings(action="ignore", category=NotAdaptedWarning):
        return har_zoo.adapt(*arguments, **options)


def clusters(rng, y):
    """Embeddings that keep the classes apart, and a source model's logits, which mostly do."""
    return 4 * np.eye(8)[y] + rng.normal(size=(len(y), 8)), 3 * np.eye(4)[y] + rng.normal(0, 1.5, (len(y), 4))


def test_refitting_repairs_noisy_labels_and_invents_no_class():
    y = np.repeat([0, 1, 2], [300, 150, 100])  # the fourth class is absent
    embeddings, logits = clusters(np.random.default_rng(0), y)
    assert np.mean(logits.argmax(axis=1) == y) < 0.85
    kernel, bias = refitting.target_discriminant(embeddings, logits, None, refitting.Settings(target_weight=0.3))
    refined = (logits + embeddings @ kernel + bias).argmax(axis=1)
    assert np.mean(refined == y) > 0.95 and np.sum(refined == 3) <= np.sum(logits.argmax(axis=1) == 3)


def test_discounting_drops_a_feature_that_misleads_on_the_target():
    rng, y, settings = np.random.default_rng(0), np.repeat([0, 1], 400), refitting.Settings()
    source = moments_of(np.outer(y, [4, 8]) + rng.normal(size=(800, 2)), y, 2)
    target = np.outer(y, [4, 0]) + rng.normal(size=(800, 2))  # here the second feature always says class 0
    shifts = refitting.class_shifts(source, target, 20 * np.eye(2)[y], None, settings)
    np.testing.assert_allclose(shifts, [[0, 0], [0, -8]], atol=0.3)
    before, after = (
        np.mean((target @ kernel + bias).argmax(axis=1) == y)
        for kernel, bias in (source.discriminant(), refitting.discounting(source, shifts, settings))
    )
    assert before < 0.6 and after > 0.85


def test_an_absent_class_is_not_shifted():
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], 100)
    x = 5 * np.eye(3)[y] + rng.normal(size=(300, 3))
    shifts = refitting.class_shifts(
        moments_of(x, y, 3), x[y < 2] + 2, 20 * np.eye(3)[y[y < 2]], None, refitting.Settings()
    )
    np.testing.assert_allclose(shifts, [[2] * 3, [2] * 3, [0] * 3], atol=0.15)


def test_a_common_classes_doubtful_windows_do_not_shift_a_rare_one():
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], [1600, 200, 200])
    x = 3 * np.eye(3)[y] + rng.normal(size=(2000, 3))
    lengths = [
        np.abs(
            refitting.class_shifts(moments_of(x, y, 3), x, 2 * x, None, refitting.Settings(common_prior=power))
        ).max()
        for power in (0, refitting.Settings().common_prior)
    ]
    assert lengths[1] < 0.6 * lengths[0]


def test_bouts_against_a_loop():
    rng = np.random.default_rng(0)
    chances, run = rng.random((40, 3)), np.sort(rng.integers(5, size=40))
    near = [(run == run[i]) & (np.abs(np.arange(40) - i) <= 3) for i in range(40)]
    np.testing.assert_allclose(refitting.over_bouts(chances, run, 3), [chances[rows].mean(axis=0) for rows in near])


def test_a_mirrored_gyroscope_still_fits_the_change_of_tilt():
    rng = np.random.default_rng(0)
    gravity, turning = rng.normal(size=(2, 3))
    for matrix in mounting.MOUNTINGS:
        turned = np.r_[gravity, turning] @ mounting.channel_matrix(matrix, 6)
        np.testing.assert_allclose(np.cross(turned[:3], turned[3:]), np.cross(gravity, turning) @ matrix, atol=1e-6)


def test_a_device_worn_another_way_round_is_undone(source, target):
    turned = replace(target, x=target.x @ mounting.channel_matrix(mounting.MOUNTINGS[29], 6))
    model = har_zoo.adapt(source, turned.x)
    assert model.card.training["turned"] and model.card.training["adapted"] and model.card.base == "anywear"
    plain = har_zoo.ActivityClassifier().fit(source.x, source.y).score(turned.x, turned.y)
    assert score(model, turned).accuracy > max(90, 100 * plain)
    loaded = har_zoo.load_pretrained(har_zoo.save_pretrained(model, "saved"))
    np.testing.assert_allclose(
        loaded.predict(turned.x[:9], verbose=0), model.predict(turned.x[:9], verbose=0), atol=1e-5
    )
    assert har_zoo.finetune(loaded, turned[::20]).card.training["head"] == "linear"


def test_adapt_is_safe_for_any_mix_of_classes(source, target):
    plain = har_zoo.finetune("anywear", source)
    spare_class = replace(source, classes=[*source.classes, "unused"])
    skewed = target[(target.y == 0) | (np.arange(len(target)) % 12 == 0)]
    for case in (target, target[target.y != 2], skewed, target[::10], target[:1]):
        model = quietly(spare_class, case.x)
        assert model.classes[-1] == "unused" and not (model.predict(target.x, verbose=0)[:, -1] > 1e-6).any()
        assert score(model, case).accuracy >= max(85, score(plain, case).accuracy - 1)


def test_a_target_that_holds_an_activity_of_its_own(source, target):
    taught = [name for name in source.classes if name != "running"]
    assert score(quietly(source.only(taught), target.x), target.only(taught)).accuracy > 85


def test_it_says_when_and_why_it_does_not_adapt(source, target):
    with pytest.warns(NotAdaptedWarning, match="about 2 windows a class.*Record more"):
        model = har_zoo.adapt(source, target.draw(2).x)
    assert model.card.training["adapted"] is False and "5 are needed" in model.card.training["reason"]
    with pytest.warns(NotAdaptedWarning, match="beside its commonest activity"):
        har_zoo.adapt(source, target.only(["walking"]).x)


def test_order_is_used_for_recordings_and_never_for_an_array(source, target):
    phones.frame(["sitting", "walking", "running"]).to_csv("day.csv", index=False)
    shuffled = target[np.random.default_rng(0).permutation(len(target))[:60]]
    cases = "day.csv", target[:200], target.x[:200], shuffled
    assert [quietly(source[::4], case).card.training["in_order"] for case in cases] == [True, True, False, False]


@pytest.mark.parametrize(("channels", "rate"), [(3, 20), (9, 100)])
def test_other_channels_and_rates_give_the_contracts_embedding(channels, rate, source, target):
    def converted(data):
        x = resample_poly(data.x[:, :125], rate, 50, axis=1, padtype="line")
        return Windows(np.dstack([x, x])[:, :, :channels], data.y, classes=data.classes, rate=rate)

    model = quietly(converted(source), converted(target).x)
    assert score(model, converted(target)).accuracy > 85 and model.card.input["rate_hz"] == rate
    ours = model.encoder.predict(converted(target).x[::9], verbose=0)
    brought_back = resample_poly(converted(target).x[::9, :, :6], 50, rate, axis=1, padtype="line")
    usual = har_zoo.load_pretrained("anywear", length=125).predict(brought_back, verbose=0)
    assert np.square(ours - usual).sum(axis=1).mean() < 0.2 * usual.var(axis=0).sum()


def test_a_gyroscope_that_the_source_lacks_is_ignored(source, target):
    model = quietly(replace(source, x=source.x * np.float32([1, 1, 1, 0, 0, 0])), target.x)
    np.testing.assert_array_equal(model.predict(target.x, verbose=0), model.predict(target.x[..., :3], verbose=0))
    assert model.card.input["gyroscope"] == "unused" and not model.encoder.get_layer("bridge").axes.numpy()[3:].any()


def test_adapt_refuses_what_it_cannot_use(source, target):
    for arguments, message in [
        ((source.x, target.x), "must be a har_zoo.datasets.Windows"),
        ((source, target.x[:, :100]), "shape"),
        ((source, target.x / 9.81), "in g"),
        ((source.only(["walking"]), target.x), "two classes"),
        ((source, replace(target, rate=25)), "one rate"),
        ((replace(source, rate=1), target.x), "0.32 to 60 s"),
    ]:
        with pytest.raises(HarZooError, match=message):
            har_zoo.adapt(*arguments)
    with pytest.raises(HarZooError, match="a whole anywear"):
        har_zoo.adapt(source, target.x, encoder="anywear_activity")
