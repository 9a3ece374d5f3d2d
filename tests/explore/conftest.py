from functools import cache

import pytest
from browsers import BROWSERS, DESKTOP, Tab
from sample_pages import build


@pytest.fixture(scope="session")
def page_file(tmp_path_factory):
    """Builds each sample page once, when it is first asked for."""
    folder = tmp_path_factory.mktemp("pages")
    return cache(lambda name: build(name, folder))


@pytest.fixture(scope="module", params=BROWSERS)
def tab(request):
    opened = Tab(request.param)
    yield opened
    opened.close()


@pytest.fixture
def visit(tab, page_file):
    """Opens a sample page from disk. A script's error, or an attempt to reach the network, fails the test."""

    def open_page(name, size=DESKTOP, address=""):
        tab.open(page_file(name), size, address)
        return tab

    yield open_page
    assert not tab.value("faults")
