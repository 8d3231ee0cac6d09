import pytest

from serve_app.text import cldr
from serve_app.text.cldr import Noun


@pytest.mark.parametrize(
    ("written", "language", "name"),
    [
        ("₽", "es", Noun("rublo ruso", "rublos rusos")),
        ("eur", "fr-FR", Noun("euro", "euros")),
        ("HK$", "en-GB", Noun("Hong Kong dollar", "Hong Kong dollars")),
        ("৳", "hi", Noun("बांग्लादेशी टका", "बांग्लादेशी टका")),
        ("XYZ", "en", None),
    ],
)
def test_currencies(written, language, name):
    assert cldr.currency(written, language) == name


@pytest.mark.parametrize(
    ("symbol", "language", "name"),
    [
        ("hPa", "fr", Noun("hectopascal", "hectopascals")),
        ("㎡", "it", Noun("metro quadrato", "metri quadrati")),
        ("kV", "pt-BR", Noun("quilovolt", "quilovolts")),
        ("mAh", "es", Noun("miliamperio hora", "miliamperios hora")),
        ("MWh", "it", Noun("megawattora", "megawattora")),
        ("Mbps", "en", Noun("megabit per second", "megabits per second")),
        ("yd", "zh-CN", Noun("码", "码")),
        ("casas", "es", None),
    ],
)
def test_units(symbol, language, name):
    assert cldr.unit(symbol, language) == name
