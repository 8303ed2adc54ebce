"""How the C kernels are built and chosen."""

from pathlib import Path

import pytest

import hatch_build
from orthoner import SetupError
from orthoner._base.kernels import library
from orthoner._base.kernels.builds import Build
from orthoner._text.words import Words


def test_the_fastest_build_that_the_processor_runs_is_chosen(linux):
    """NumPy does not document where it keeps the processor's features."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    by_flag = {"avx512_vnni": "vnni", "avx512bw": "avx512", "avx2": "avx2"}
    assert library.RUNNABLE[0].name == next((b for f, b in by_flag.items() if f in flags), "any")


def test_a_missing_build_is_named_with_its_remedy(monkeypatch):
    monkeypatch.setattr(library, "RUNNABLE", [Build("absent", "", ())])
    with pytest.raises(SetupError, match="Install orthoner again"):
        Words.of(["a"]).hashes()


@pytest.mark.slow
def test_they_compile_for_another_system_and_processor(tmp_path):
    hatch_build.compile_kernels("aarch64-macos.11.0", "baseline", tmp_path / "kernels")
    assert b"encode_words" in (tmp_path / "kernels").read_bytes()
