"""YAML whose errors name their line. A workspace's values are the text that was typed; a package's are PyYAML's."""
