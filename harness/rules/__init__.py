"""Pure functions: verdicts, scores, expectations and token comparison."""
