"""Words in the one form that every part of a study compares."""

import unicodedata


def normalize(word: str) -> str:
    """The word in NFC, without blanks or zero-width spaces around it. Case is kept."""
    return unicodedata.normalize("NFC", word.strip().strip("\u200b\ufeff").strip())
