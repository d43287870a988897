"""What the tests of the driver probe share."""
from harness.program import check


def only(node, reason, *words, config="", **fields):
    """The driver probe's one problem, which has this reason and these fields and holds each of the words."""
    report = check(node, "driver", config=config)
    cause = report.blames(reason, *words, **fields)
    assert len(report.problems) == 1, str(report)
    return cause


def healthy(node, config=""):
    return check(node, "driver", config=config).is_clean()
