"""True and false, as people type them and as spreadsheets translate them on saving."""

_PAIRS = (
    *("true/false", "yes/no", "1/0", "1.0/0.0", "1,0/0,0"),
    *("wahr/falsch", "ja/nein", "vrai/faux", "oui/non", "waar/onwaar", "tosi/epätosi"),
    *("verdadero/falso", "verdadeiro/falso", "vero/falso", "sant/falskt", "sand/falsk"),
    *("sann/usann", "prawda/fałsz", "pravda/nepravda", "истина/ложь"),
)

BOOLEAN_WORDS = {word: at == 0 for pair in _PAIRS for at, word in enumerate(pair.split("/"))}
"""What each word means, by its lower-case spelling."""
