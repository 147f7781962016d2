"""The `priorplan` command: it joins the three planners' sub-commands and runs the demo."""
