import gc
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import save_noise, write
from hypothesis import HealthCheck, settings
from studies import save_ripples

from ontolens import Collection
from ontolens.cli import main

_PATIENT = settings(deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
settings.register_profile("default", _PATIENT, max_examples=25)
settings.register_profile("all", _PATIENT, max_examples=100)
settings.register_profile("thorough", _PATIENT, derandomize=False, max_examples=1500)
settings.load_profile("default")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Also browser and slow tests, and more random cases.")
    parser.addoption("--moments", type=int, help="How many times to kill commands. A third as often, the disk fills.")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs only with --all")
    if config.getoption("--all") and not config.getoption("--hypothesis-profile"):
        settings.load_profile("all")


def pytest_runtest_setup(item):
    is_slow = item.get_closest_marker("slow") or "browser" in getattr(item, "fixturenames", ())
    if is_slow and not item.config.getoption("--all"):
        pytest.skip("only with --all")


def pytest_xdist_auto_num_workers():
    """Many tests wait for a server or a disk, and one more worker keeps the cores busy."""
    return min(os.cpu_count() or 1, 8) + 1


def pytest_collection_finish():
    """With every library loaded, Python's own pace of looking for cycles takes a good part of the run."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def in_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def no_plugins(monkeypatch):
    monkeypatch.setattr("ontolens.plugins.registry._registered", {})


@pytest.fixture
def real_data():
    if not (folder := os.environ.get("ONTOLENS_DATA")):
        pytest.skip("ONTOLENS_DATA does not name the folder of real data sets")
    return Path(folder)


@pytest.fixture
def collection():
    with Collection("collection", create=True) as created:
        yield created


@pytest.fixture
def chips(collection):
    """A collection of chips/a.png to chips/d.png."""
    for seed, name in enumerate("abcd"):
        save_noise(f"chips/{name}.png", seed)
    collection.add("chips")
    return collection


@pytest.fixture
def points(collection):
    """Six annotated points on a line: p0 at 0, p1 at 1, and so on."""
    annotations = {
        "bottom type": ["Fine ripples", "Ripples", ["Coral", "Medium ripples"], "Sand", "Silt", None],
        "view": ["dorsal", "ventral", "dorsal", "ventral", None, "dorsal"],
        "depth": [10, 20.5, 30, 40, None, 60],
        "host": ["Liza", "liza", "Mugil, grey", "007", "Mugil", None],
    }
    collection.add_vectors([f"p{n}" for n in range(6)], np.arange(6.0)[:, None] * [1, 0], annotations)
    return collection


@pytest.fixture
def cli(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            main([str(each) for each in arguments])
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def ripples(collection):
    """A collection of chips/c0.png to chips/c29.png, ever more rippled."""
    strengths = save_ripples(30)
    rows = [
        f"chips/c{n}.png,{'AB'[n % 2]},{'Ripples' if n >= 10 else 'Benign'},{strength if n % 3 else ''}"
        for n, strength in enumerate(strengths)
    ]
    collection.add(table=write("labels.csv", "\n".join(["file,site,bottom type,strength", *rows])), pixel_size=0.15)
    return collection
