import re

import pandas as pd
import pytest

import capacity


def figures(page):
    return re.findall(r'<img src="data:[^"]+" alt="(\w+)">', page.read_text())


def test_a_campaign_has_every_part(open_page, tmp_path):
    trials = capacity.run_trials(range(6, 19, 2), 4000)
    name = "<img src=x onerror=alert(1)>&amp;.csv"
    trials.to_csv(tmp_path / name, index=False)
    page = tmp_path / "report.html"
    capacity.write_report(tmp_path / name, page)
    assert figures(page) == ["Summary", "Probability", "Entropy", "Extrapolation"]

    browser = open_page(page, 360, 740)
    text = browser.find_element("tag name", "body").text
    assert name in text
    assert capacity.extrapolate(trials).quote() in text
    assert f"{trials.query('N == 18')['capacity'].mean():.4f} ±" in text
    assert browser.execute_script("return [...document.images].every(i => i.naturalWidth)")
    assert browser.execute_script("return document.body.scrollWidth") <= 360


def test_the_commands_shown_rerun_the_trials(cli, tmp_path):
    trials = pd.concat(
        [
            capacity.run_trials([5, 7], 4, seed=3, first_trial=10, kappa="-0.5", counts=2),
            capacity.run_trials(6, 3, model="symmetric", disorder="rademacher", kappa=1),
        ]
    )
    capacity.write_report(trials, tmp_path / "report.html")
    for command in re.findall(
        r"capacity (enumerate .*rerun\.csv)", (tmp_path / "report.html").read_text()
    ):
        cli(*command.split())
    rerun = capacity.read_trials(tmp_path / "rerun.csv")
    rows = [
        set(each.drop(columns="witness").to_csv(index=False).splitlines())
        for each in (trials, rerun)
    ]
    assert rows[0] == rows[1]


def test_one_trial_in_a_users_table_is_enough(cli, tmp_path):
    (tmp_path / "mine.csv").write_text("N,M_N\n8,7\n")
    cli("report", "mine.csv", "--out", "report.html")
    text = re.sub(r'src="[^"]+"', "", (tmp_path / "report.html").read_text())
    assert figures(tmp_path / "report.html") == ["Probability"]
    assert all(words in text for words in ("0.8750", "cannot be rerun", "No limit is quoted"))
    assert "nan" not in text


@pytest.mark.parametrize("out", ["mine.html", "mine.csv"])
def test_data_is_never_replaced(tmp_path, out):
    (tmp_path / out).write_text("N,M_N\n8,7\n")
    with pytest.raises(capacity.InputError, match=out):
        capacity.write_report(tmp_path / out, tmp_path / out)
    assert (tmp_path / out).read_text() == "N,M_N\n8,7\n"


def test_another_reference_experiment(cli, tmp_path):
    cli("report", "--reference", "--kappa", "0.5", "--out", "report.html")
    estimate = capacity.extrapolate(capacity.reference_files(kappa=0.5)).quote()
    assert estimate in (tmp_path / "report.html").read_text()
    (tmp_path / "mine.csv").write_text("N,M_N,kappa\n8,7,0\n")
    refusal = cli("report", "mine.csv", "--kappa", "0.5", "--out", "other.html", status=2)
    assert "only for tables without that column" in refusal.stderr
