"""Look at a page as headless Chromium lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

# The page forbids other scripts than its own, so the probe runs in a frame around it.
_FRAME = """<iframe src="{page}" style="width:{width}px;height:900px" onload="
  const page = this.contentDocument, root = page.documentElement;
  const all = selector => [...page.querySelectorAll(selector)];
  const ids = all('[id]').map(node => node.id);
  document.querySelector('pre').textContent = JSON.stringify({{
    text: page.body.textContent,
    overflow: root.scrollWidth - root.clientWidth,
    height: root.scrollHeight,
    figures: all('svg:not(.formula *)').map(node => node.getBoundingClientRect().height),
    scripts: all('script').length,
    probed: (() => {{ {probe} }})(),
    outside: all('[src], link, a:not([href^=\\'#\\'])').length,
    squeezed: all('.intervals .number').filter(node => node.offsetWidth < 30).length,
    repeated_ids: ids.length - new Set(ids).size,
    broken_links: all('a').filter(a => !page.getElementById(a.hash.slice(1))).length,
  }})"></iframe><pre></pre>"""


def inspect_page(path, width=1000, scripts=0, probe=""):
    """``probe`` is the body of a JavaScript function, which may use ``page`` and ``all``."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    frame = path.with_name("frame.html")
    frame.write_text(_FRAME.format(page=path.name, width=width, probe=html.escape(probe)))
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        f"--user-data-dir={path.parent / 'profile'}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [chromium, *flags, "--dump-dom", frame.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    seen = json.loads(html.unescape(re.search(r"<pre>(.*)</pre>", dom, re.DOTALL)[1]))
    for fault in "overflow", "outside", "squeezed", "repeated_ids", "broken_links":
        assert seen[fault] == 0, fault
    assert seen["scripts"] == scripts
    assert all(height > 150 for height in seen["figures"])
    return seen
