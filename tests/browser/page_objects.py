"""The page object and sample grammar that the browser tests share."""

from contextlib import contextmanager

from playwright.sync_api import expect

expect.set_options(timeout=20_000)

# Three discs at different positions, under a translucent rectangle that covers the canvas.
DISCS_GRAMMAR = """
@param radius : int 5..15 = 14 'Size of the discs';
@param edge : 'none' | 'black' = 'none' 'Their outline';
picture : '<svg viewBox="0 0 90 30"><rect width="90" height="30" fill="#fff"/>'
          @disc(15) @disc(45) @disc(75) overlay '</svg>';
disc(x) : `<circle cx="{x}" cy="15" r="{radius}" stroke="{edge}" fill="rgb({0..255},{0..255},{0..255})"/>`;
overlay : '<rect width="90" height="30" opacity="' 0.01..0.05 by 0.01 '"/>';
"""


class StudioPage:
    """Drives the studio in the Playwright `page`, and reads stored data through the `api` client."""

    def __init__(self, page, api):
        self.page, self.api = page, api

    def start_lineage(self, grammar="geometric"):
        """Open a new lineage of `grammar`, and return its design ids."""
        lineage = self.api.post("/lineages", json={"grammar": grammar, "seed": "pages"}).raise_for_status()
        self.page.goto(f"/lineages/{lineage.json()['id']}")
        return self.wait_for_studio()

    def start_lineage_from_text(self, text, name="discs.ebnf"):
        grammar = self.api.post("/grammars", files={"file": (name, text)}).raise_for_status()
        return self.start_lineage(grammar.json()["id"])

    def wait_for_studio(self):
        self.page.wait_for_selector(".tile img")
        return self.get_design_ids()

    def get_design_ids(self):
        """Return the ids of the designs in the grid."""
        return self.page.locator(".tile img").evaluate_all("all => all.map((image) => image.dataset.design)")

    def get_generations(self):
        return self.api.get(f"/lineages/{self.page.url.rpartition('/')[2]}/generations").json()["items"]

    def get_design(self, design_id):
        return self.api.get(f"/designs/{design_id}").json()

    def get_svg(self, design_id):
        return self.api.get(f"/designs/{design_id}.svg?plain=true").text

    def get_button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    @contextmanager
    def expect_new_generation(self):
        """Wait, after the block, until the grid shows a different generation."""
        previous_id = self.page.get_attribute("#grid", "data-generation")
        yield
        expect(self.page.locator("#grid")).not_to_have_attribute("data-generation", previous_id)

    def click_and_wait(self, name):
        """Click the button called `name`, wait for the new generation, and return its design ids."""
        with self.expect_new_generation():
            self.get_button(name).click()
        return self.get_design_ids()

    def fill_and_wait(self, label, text):
        """Enter `text` in the field `label`, wait for the new generation, and return its design ids."""
        with self.expect_new_generation():
            self.page.get_by_label(label, exact=True).fill(text)
            self.page.get_by_label(label, exact=True).blur()
        return self.get_design_ids()

    def download_file(self, name):
        with self.page.expect_download() as download_info:
            self.get_button(name).click()
        return download_info.value.path().read_bytes()

    def drop_file(self, name, text, media_type=""):
        transfer = self.page.evaluate_handle(
            """([name, text, type]) => {
                const transfer = new DataTransfer();
                transfer.items.add(new File([text], name, { type }));
                return transfer;
            }""",
            [name, text, media_type],
        )
        self.page.dispatch_event("body", "drop", {"dataTransfer": transfer})
