"""Japanese or Chinese, for a text in Han characters alone."""

import re

from orthoner._text.characters import HAN

_NOT_HAN = re.compile(f"[^{HAN}]+")
_KANA_OR_HANGUL = re.compile("[\u3041-\u3096\u30a1-\u30fa\uac00-\ud7a3]")


def han_language(text: str) -> str | None:
    """By which national character set has the characters. None where that tells nothing."""
    if text.isascii() or _KANA_OR_HANGUL.search(text):
        return None
    han = _NOT_HAN.sub("", text)
    if 3 * len(han) <= len(text):
        return None
    japanese, *chinese = (
        len(han) - len(han.encode(codec, "ignore")) // 2
        for codec in ("shift_jis", "gb2312", "cp950")
    )
    if japanese > min(chinese):
        return "zh"
    return "ja" if min(chinese) and not japanese else None
