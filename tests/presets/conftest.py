from batch.harness import workspace  # noqa: F401
