"""Street addresses in Chinese, Japanese, Korean and Thai, whose parts end or open with a sign."""

import re
from collections.abc import Iterator

from orthoner._annotators.pii.scan_text import ScanText, Span

_NUMBER = r"[\d一二三四五六七八九十]+"
# Not "at", "is", "to" and the like, which stand before an address.
_CHINESE = r"[^\P{Han}在是到至为為址住于於往和的了]"
_FLAT = rf"(?: ?[A-Z]?{_NUMBER}[A-Z]?(?:号楼|號樓|单元|[号號弄巷栋棟幢座楼樓层室階F])|之\d+)"
_JAPANESE = r"[\p{Han}\p{Katakana}ケヶーのがノ]"
_JAPANESE_POSTCODE = r"〒 ?\d{3}-?\d{4}"
_THAI = r"[\x{0E01}-\x{0E4E}]"
_FORMS = (
    # 北京市朝阳区建国路88号3号楼502室
    rf"{_CHINESE}{{1,22}}(?:[路街巷弄道段村]|胡同)[东西南北中甲乙]?(?:\d段)?"
    rf" ?\d+(?:-\d+)? ?[号號弄巷]院?{_FLAT}*(?:{_CHINESE}{{2,8}}{_FLAT}+(?:\d{{3,4}})?)?",
    # 阳光小区3栋201
    rf"{_CHINESE}{{2,22}}(?:[小东西南北]区|花园|公寓|大厦|新村|[苑园]){_FLAT}+(?:\d{{3,4}})?",
    # 東京都渋谷区神南1丁目2-3, and a building
    rf"(?:{_JAPANESE_POSTCODE} ?)?{_JAPANESE}{{1,12}}[市区町村郡]{_JAPANESE}{{0,12}} ?"
    rf"(?:{_NUMBER}丁目(?: ?\d+(?:番地?|-)?)*号?|\d+(?:-\d+)+|\d+番地?(?:\d+号?)?)"
    r"(?: ?[\p{Katakana}\p{Han}ー]{2,16} ?(?:\d+(?:号室?|階|F)|\d{3}\b))?",
    _JAPANESE_POSTCODE,
    # 서울시 강남구 테헤란로 123, 101동 502호
    r"(?:(?:[가-힣]{1,8}[시도구군읍면] )+[가-힣\d]{1,12}[로길동가리]"
    r"|[가-힣]{2,8}(?:대로|로 ?\d+번?길))"
    r" ?\d+(?:번?길 ?\d+)?(?:-\d+)?(?:번지)?(?:,? (?:[가-힣]{2,12} )?\d+[동호층])*",
    # 99/1 ถนนสุขุมวิท แขวงคลองเตย กรุงเทพมหานคร 10110
    r"\d+(?:/\d+)? ?(?:(?:หมู่(?:ที่)?|ม\.|ซอย|ซ\.) ?\d+ ?"
    rf"|(?:หมู่บ้าน|ถนน|ซอย|[ถซ]\.) ?{_THAI}+(?: ?\d{{1,3}}\b)? ?)+"
    rf"(?:(?:แขวง|เขต|ตำบล|อำเภอ|จังหวัด|กรุงเทพ|[ตอจ]\.) ?{_THAI}* ?)*(?:\d{{5}})?",
)
ADDRESS = "|".join(_FORMS)  # for RE2
_UNIT_OF_AMOUNT = re.compile("[年月日人名件円%년월일명개만억천원시분]")


def address(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    is_highway = scan.text.startswith(("線", "线"), match.end())
    if not is_highway and not (
        match[0][-1].isdigit() and _UNIT_OF_AMOUNT.match(scan.text, match.end())
    ):
        yield match.start(), match.start() + len(match[0].rstrip())
