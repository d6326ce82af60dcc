"""The cache: what is kept from run to run, under the digest of what it was made from.

blobs/DIGEST     the bytes of one source file
entries/KEY/     a build, a prepared case or an unpacked zip, with a seal over its files
notes/KEY        a small value, such as a parsed YAML file
shared/KEY/      what a toolchain keeps between builds, such as Go's standard library
transcripts/...  the dialogues of failed cases
leases/NAME      the items that one running judge uses, which pruning spares
sizes            a line for each addition, so that the total is known without a scan

`store` reads and writes these, and `digests` makes their names. `pruning` keeps the
cache within its size, and spares what is held by `leases`.
"""
