"""One module for each shape of task. Each says how a solution meets the jury in one pass over one case."""
