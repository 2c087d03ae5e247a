"""Runs axe-core on a page's current state."""

from axe_playwright_python.sync_playwright import Axe

VIEWPORTS = {"desktop": {"width": 1360, "height": 860}, "phone": {"width": 375, "height": 740}}


def get_accessibility_violations(page):
    """List serious or critical violations and horizontal overflow, in each viewport and colour scheme."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    violations, original_size = [], page.viewport_size
    for viewport_name, viewport in VIEWPORTS.items():
        page.set_viewport_size(viewport)
        for scheme in "dark", "light":
            page.emulate_media(color_scheme=scheme)
            # Only colours change with the scheme.
            options = {"runOnly": ["color-contrast", "link-in-text-block"]} if scheme == "dark" else {}
            results = page.evaluate(
                "async (rules) => (await axe.run({...rules, resultTypes: ['violations']})).violations",
                options,
            )
            violations += [
                f"{viewport_name}, {scheme}: {rule['id']} at {node['target']}: {node['failureSummary']}"
                for rule in results
                for node in rule["nodes"]
                if node["impact"] in ("serious", "critical")
            ]
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            violations.append(f"{viewport_name}: the page overflows horizontally")
    page.set_viewport_size(original_size)
    return violations
