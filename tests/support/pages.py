"""Reading the report's page as a person would."""

import csv

PHONE = 390
DRAWN = ".stage svg, .stage canvas, .neighbors, .ranking"


def settled(page):
    page.wait_for_selector("main[aria-busy=false]")
    return page


def text_of(locator):
    return " ".join(locator.text_content().split())


def figure(page, title, within="main"):
    """The first figure with this in its title, scrolled to and drawn."""
    title = page.locator("h3", has_text=title)
    found = settled(page).locator(f"{within} figure:visible", has=title).first
    found.evaluate("element => element.scrollIntoView({block: 'center'})")
    found.locator(DRAWN).first.wait_for()
    return found


def draw_all(page):
    """Scroll through the page, and give all the text in its charts."""
    for each in settled(page).locator("figure:visible").all():
        each.evaluate("element => element.scrollIntoView()")
        each.locator(DRAWN).first.wait_for()
    return page.locator(".stage svg text").all_text_contents()


def download(card, kind):
    card.page.wait_for_timeout(120)  # Chromium silently drops a page's 11th download in a second.
    with card.page.expect_download() as started:
        card.get_by_role("button", name=kind, exact=True).click()
    return started.value.path().read_text(encoding="utf-8-sig")


def rows_of(card):
    return list(csv.DictReader(download(card, "CSV").splitlines()))


def tip(card):
    names, values = (card.locator(f".tip {tag}").all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))


def dots(card):
    """Each point of a chart: its row, which Vega keeps on its element, and its place on screen."""
    return card.locator(".mark-symbol.role-mark path").evaluate_all(
        """marks => marks.map(mark => {
            const { x, y, width, height } = mark.getBoundingClientRect();
            return { ...mark.__data__.datum, at: [x + width / 2, y + height / 2] };
        })"""
    )


def digits(value):
    """A number as the page writes it."""
    return f"{value:#.4g}"


def look_up(page, text, field="#find"):
    page.click(field)
    page.keyboard.type(text)
    page.wait_for_selector(f"{field}-list li, {field} ~ .no-match:not(:empty)")
    page.keyboard.press("Enter")
    return settled(page)
