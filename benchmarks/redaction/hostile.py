"""The scanner's CPU time on texts that are made to be slow, and how it grows with their size."""

import random
import time

import typer

from benchmarks.tables import print_table
from orthoner._annotators.pii import PERSONAL
from orthoner._annotators.pii.scanner import Scanner

# Each is repeated to fill a text. A # is a random digit, so that no cache helps.
UNITS = [
    *("1.", "#", "# ", "#-", "#/", "#,", "#\n", "0# ", "(##) ", "+## ", "#### ", "####\n", "#:"),
    *("415-555-####,", "415-555-####\n", "6## ## ## ##,", "0171 #######\n", "+49 171 #######,"),
    *("4### #### #### ####,", "card # ", "DE## ", "DE##", "1#.#.#.#\n", "a#::#\n", "###-##-####\n"),
    *("###########,", "######-####\n", "A#", "A#-", "a#\n", "A# ", "AB ## ## ## C "),
    *("a", "a.", "a@", "a#@b.cd\n", "@a#\n", "a at ", "[at]", "a@b.", "://a:", "/home/a#\n"),
    *("tel ", "tel #######\n", "ssn ", "ssn ###\n", "customer ", "id #####\n", "user a#\n"),
    *("password ", "password is ", "pwd=#a\n", 'pwd "', "pin ", "token=", "born ", "born #### "),
    *("born # May\n", "# Main St\n", "Calle A #, ", "St # ", "A #, ##### ", "address: A # "),
    *("C/ #", "Apt # ", "Rue de la Rue # ", "Aweg #\n", "北京路#号", "市#", "电话", "가시 "),
    *("%25", "%2540", "&amp;", "\\", "\\n", "=\n", "=?a?Q?a?=", "a=b+", "\u200b#", "é\u0301"),
    *(" ", "\n", " \n", "\r\n> ", "-----BEGIN PRIVATE KEY-----", "sk-", "\0#", "# ถนน"),
    *("eyJ-AKIAAAAAAAAAAAAAAAAA-", "a,dob\nx,#\n", "dob,"),
    "A#-ssn ### St # " * 3 + "\n",
    "# Main St, tel 415-555-####, ssn ### and " * 2 + "\n",
]


def text_of(unit: str, size: int, chance: random.Random) -> str:
    text = (unit * (size // len(unit.encode()) + 1)).encode()[:size].decode(errors="ignore")
    return "".join(chance.choice("0123456789") if each == "#" else each for each in text)


def _seconds(scanner: Scanner, text: str) -> float:
    began = time.process_time()
    scanner.scan([text], ["en"])
    return time.process_time() - began


def main(size: int = 1_000_000, mixtures: int = 300, slowest: int = 5, seed: int = 0) -> None:
    """Tries each unit, and random mixtures of them, at a fiftieth of SIZE bytes.

    The slowest are then timed at a tenth of SIZE, and at SIZE.
    """
    chance, scanner = random.Random(seed), Scanner(PERSONAL)
    mixed = ("".join(chance.sample(UNITS, chance.randint(2, 4))) for _ in range(mixtures))
    units = [*UNITS, *mixed]
    scanner.scan([text_of("".join(UNITS), size // 50, chance)], ["en"])  # It loads its tables.
    units.sort(key=lambda unit: -_seconds(scanner, text_of(unit, size // 50, chance)))
    rows = []
    for unit in units[:slowest]:
        small, large = (_seconds(scanner, text_of(unit, n, chance)) for n in (size // 10, size))
        rows.append([f"`{unit!r}`", f"{large:.2f}", f"{large / small:.1f}"])
    print(f"The slowest of {len(units)} texts of {size:,} bytes. Each # is a random digit.\n")
    print_table(["Repeated text", "CPU seconds", "Times that of a tenth"], rows)


if __name__ == "__main__":
    typer.run(main)
