import subprocess
import sys


def test_the_command_line_loads_no_heavy_library_before_a_job_needs_it():
    code = "import sys, occamkit.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "occamkit.cli.select" in loaded
    assert {"polars", "scipy", "numba", "matplotlib", "sklearn"}.isdisjoint(loaded)
