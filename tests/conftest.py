import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")
_CHROMIUMS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and meshes, which are not ours to ship."""
    folder = os.environ.get("FOVEATE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("FOVEATE_DATA does not name the folder of real data")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOVEATE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def backbone(private_cache):
    """Loads `deep`'s backbone once. Without it the test is skipped, but under .ci/run it fails."""
    from foveate.models.deep import BackboneUnavailable, Deep

    try:
        Deep().prepare()
    except BackboneUnavailable as error:
        give_up = pytest.fail if os.environ.get("FOVEATE_REQUIRE_BACKBONE") else pytest.skip
        give_up(str(error))


# Playwright holds an event loop open, which other modules should not find running.
@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH. Without one the test is skipped, but under .ci/run it fails."""
    found = next(filter(None, map(shutil.which, _CHROMIUMS)), None)
    if not found:
        give_up = pytest.fail if os.environ.get("FOVEATE_REQUIRE_BROWSER") else pytest.skip
        give_up("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # The flag allows WebGL on machines without a graphics card.
        yield playwright.chromium.launch(
            executable_path=found, args=["--enable-unsafe-swiftshader"]
        )


@pytest.fixture
def page(browser):
    """A fresh tab. An uncaught error in its scripts fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(str(error)))
        yield tab
    assert not errors
