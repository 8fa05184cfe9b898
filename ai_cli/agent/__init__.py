"""The agent: a model that reads, edits and runs things in a loop. Every change goes through the pipeline."""
