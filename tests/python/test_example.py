import runpy
from pathlib import Path


def test_baseball_finds_the_great_batters(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "baseball.py"), run_name="__main__")
    lucky, best = capsys.readouterr().out.split("The best shrunken averages")
    for name in ("Rogers Hornsby", "Ty Cobb"):
        assert name in best
        assert name not in lucky
