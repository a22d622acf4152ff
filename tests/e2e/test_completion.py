"""The installed completions, in real shells on a terminal, and the candidates behind them."""

import re

import pytest

SETUP = {
    "bash --norc": ". /usr/share/bash-completion/bash_completion",
    "zsh -f": 'bindkey -e; fpath=("$XDG_DATA_DIRS/zsh/site-functions" $fpath); '
    "autoload compinit; compinit -uD",
}
# What is typed before a tab, and the words that it adds up to.
CASES = {
    "sonde summ": "sonde|summary",
    "sonde help lea": "sonde|help|leaks",
    "sonde record --heap-i": "sonde|record|--heap-interval",
    "sonde top --heap-i": "sonde|top|--heap-i",
    "sonde record --heap=ex": "sonde|record|--heap=exact",
    "sonde record --heap sa": "sonde|record|--heap|sampled",
    "sonde record --stats-opts=heap,thr": "sonde|record|--stats-opts=heap,threads",
    "sonde top --sample_i": "sonde|top|--sample_index",
    "sonde top --sample_index=peak_s": "sonde|top|--sample_index=peak_space",
    "sonde -top -diff_base=my": "sonde|-top|-diff_base=my trace.sonde",
    "sonde top --from 1s my": "sonde|top|--from|1s|my trace.sonde",
    "sonde top my\\ t": "sonde|top|my trace.sonde",
    "sonde top --focus my": "sonde|top|--focus|my",
    "sonde list main --source-path fol": "sonde|list|main|--source-path|folder",
    "sonde ctl 1 sna": "sonde|ctl|1|snapshot",
    "sonde record --heap=exact --listen :0 -- sha256s": (
        "sonde|record|--heap=exact|--listen|:0|--|sha256sum"
    ),
    "sonde record --heap=off cat my": "sonde|record|--heap=off|cat|my trace.sonde",
}


@pytest.mark.parametrize("shell", SETUP)
def test_a_tab_completes(sonde, prefix, shell):
    (sonde.directory / "my trace.sonde").touch()
    (sonde.directory / "folder").mkdir()
    (sonde.directory / "folly").touch()
    (sonde.directory / "setup").write_text(
        f'{SETUP[shell]}\nPATH="{prefix}/bin:$PATH"\n'
        'show() { local IFS="|"; echo "$*" >>lines; }\n'
    )
    # Ctrl-A goes back to the start of the line.
    keys = "".join(f"{typed}\t\x01show \n" for typed in CASES)
    sonde.run(
        ["script", "--quiet", "--command", shell, "/dev/null"],
        stdin=f". ./setup\n{keys}exit\n",
        env={"XDG_DATA_DIRS": f"{prefix}/share", "TERM": "xterm", "SHELL": "/bin/sh"},
    )
    lines = (sonde.directory / "lines").read_text().splitlines()
    assert [line.rstrip("/") for line in lines] == list(CASES.values())


def candidates(sonde, *words):
    lines = sonde.run([sonde.path, "__complete", *words]).stdout.splitlines()
    return [line.split("\t")[0] for line in lines[1:]]


@pytest.mark.parametrize("verb", ["record", "top", "ctl"])
def test_every_option_in_the_help_is_offered(sonde, verb):
    text = sonde.run([sonde.path, verb, "--help"]).stdout.split("Options:")[1]
    listed = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M))
    assert listed and listed <= set(candidates(sonde, verb, "--"))


def test_choices_are_whole_and_have_no_other_words(sonde):
    for option, expected in {
        "--waits": "on off",
        "--heap": "sampled exact off",
        "--preset": "default continuous",
        "--sampler": "perf timers",
        "--mode": "outermost executing executing-base reached",
        "--granularity": "functions filefunctions files lines addresses",
        "--symbolize": "none local fastlocal force",
        "--level": "trace debug info warning error fatal",
        "--source": "program sonde",
        "--stats-opts": "memory heap cpu threads top gc json",
        "--duration": "",
        "--zone": "",
        "--no-such-option": "",
    }.items():
        assert sorted(candidates(sonde, f"{option}=")) == sorted(expected.split()), option
