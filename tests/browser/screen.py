"""Texts that are hard to show, and what a browser makes of them."""

MARKUP = '<img src=x onerror="document.title=1"></script><!--<b>'
PHONE = {"width": 360, "height": 740}
NAMES = ["Microsoft", "Nokia", "دمشق", "حلب", "BBC"]
MIXED_DIRECTIONS = [
    "زار الوفد الرسمي الكبير مدينة دمشق ثم عاد مساء إلى بلاده\nMicrosoft bought Nokia.",
    "They wrote من دمشق إلى حلب yesterday to Nokia.",
    "قالت الصحيفة Microsoft bought Nokia في حلب 12-14 مرة",
    "BBC: زار الوفد دمشق حلب",
]

_WORDS_ON_SCREEN = """element => {
  const words = [], nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (nodes.nextNode()) {
    for (const word of nodes.currentNode.data.matchAll(/[\\p{L}\\p{N}]+|[.:]/gu)) {
      const range = new Range();
      range.setStart(nodes.currentNode, word.index);
      range.setEnd(nodes.currentNode, word.index + word[0].length);
      const { x, y } = range.getBoundingClientRect();
      words.push({ text: word[0], x, y });
    }
  }
  return words.sort((a, b) => Math.abs(a.y - b.y) > 10 ? a.y - b.y : a.x - b.x).map(w => w.text);
}"""
# A text box cannot be measured. This is the style that HTML gives to <textarea dir="auto">.
_AS_IN_A_TEXT_BOX = """text => {
  const box = document.body.appendChild(document.createElement("div"));
  box.style.cssText = "unicode-bidi: plaintext; white-space: pre";
  box.textContent = text;
  return box;
}"""


def words_on_screen(element):
    """Line by line, from left to right."""
    return element.evaluate(_WORDS_ON_SCREEN)


def assert_ordered_as_in_a_text_box(page, element, text):
    expected = words_on_screen(page.evaluate_handle(_AS_IN_A_TEXT_BOX, text))
    assert words_on_screen(element) == expected
    for mark in element.locator("mark").all():
        parts = mark.evaluate("mark => [...mark.getClientRects()].map(part => part.width)")
        assert mark.bounding_box()["width"] < sum(parts) + 1, "the label is apart from its name"


def fits_the_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
