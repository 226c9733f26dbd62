from batch.harness import workspace  # noqa: F401
from report.browsing import browser, page  # noqa: F401
