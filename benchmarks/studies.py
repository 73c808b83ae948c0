"""Time each study: `python benchmarks/studies.py`, with `--full` for all the networks too."""

import sys
from functools import partial
from time import process_time

from threadpoolctl import threadpool_limits

from nirx.studies import irradiated_rice, lotus_seeds, rice_texture

TARGET = 30  # seconds of one core, for a run


def main() -> None:
    runs = {
        study.__name__.rpartition(".")[2]: study for study in (irradiated_rice, lotus_seeds, rice_texture)
    }
    jobs = {
        f"{name}.{verb}()": getattr(study, verb) for verb in ("run", "spread") for name, study in runs.items()
    }
    if "--full" in sys.argv:
        jobs["rice_texture.run(full=True)"] = partial(rice_texture.run, full=True)
    for name, job in jobs.items():
        start = process_time()
        job()
        seconds = process_time() - start
        print(f"{name:32}{seconds:7.1f} s", "too slow" * (name.endswith("run()") and seconds > TARGET))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
