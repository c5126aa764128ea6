"""What the tests share. They run against an installed wheel, and `PIQUE` names the command to compare it with."""

import os
import subprocess
from pathlib import Path

import pytest

import pique_sim

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def pack():
    return pique_sim.Pack(ROOT / "content/experiments")


@pytest.fixture(scope="session")
def pique():
    def run(*arguments):
        command = [os.environ.get("PIQUE", ROOT / "target/debug/pique"), *arguments]
        return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout

    return run
