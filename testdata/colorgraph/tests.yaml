# Each generator explains its arguments in its first lines.
format: 1

stress:
  - random_graph n=3..250 percent=5|20|50|80|95 colour=red|blue goal=cut|cut|both|neither
  - components n=3..250 parts=1..250 percent=0|50|100 colour=red|blue goal=both|both|cut|cut_other labels=shuffled|sorted
  - star n=3..250 extra=0..3 missing=0|0|1 place=random|low|high|ends loops=any|weakest|rest colour=red|blue goal=both|both|cut
  - planted_cut n=6..250 parts=2|2|3|5 bridges=1..125 percent=60|100 spread=anywhere|matched|hub ring=0|1 weakest=0|0|1..60 colour=red|blue
  - planted_cut n=6..250 parts=2|2|3 below=1|2 inside=dense|bipartite|regular|band degree=4|6|8 percent=40|70|100 colour=red|blue
  - shape kind=path|cycle|tree|grid|bipartite|complete|nearly_complete|unmatched n=3..250 width=1..20 colour=red|blue goal=cut|cut_other|both
  - necklace n=12..250 width=2..8 apart=0|3 colour=red|blue labels=shuffled|sorted
  - pocket n=20..250 size=3..12 first=1..250 step=1|1|2|20 percent=0|20|90 colour=red|blue
  - regular n=8..250 degree=2..12 size=4..125 swaps=0|1|1|2|3 colour=red|blue
  - mixed parts=clique1,nicked6|clique1,clique1,clique1,wheel9|star5,clique1,cycle6 goal=both colour=red|blue labels=shuffled|sorted|reversed
  - mixed parts=band16,clique7|bipartite13,bipartite14,split11|ladder8,clique6,wheel8 bridges=1|2,3|3,2|1,1,2 spread=anywhere|matched|hub colour=red|blue
  - zigzag turns=1|2 colour=red|blue labels=sorted|reversed|shuffled

# A group stops at its first failure, so the cases that catch the most come early.
groups:
  - name: samples
    points: 0
    cases:
      - name: sample-1
        why: two clicks disconnect red
        input: |
          4
          1 0 0 0
          0 0 1 0
          0 1 1 0
          0 0 0 0
          0 1
      - name: sample-2
        why: three vertices cannot be connected in both colours
        input: |
          3
          0 1 1
          1 0 0
          1 0 0
          1 1
      - name: sample-3
        why: the graph is already in the target state
        input: |
          3
          0 1 1
          1 0 0
          1 0 0
          0 1

  - name: small
    points: 15
    validator_args: max_n=7
    cases:
      - name: four-star-red
        why: the smallest star, which costs 2
        generate: star n=4 colour=red
      - name: which-edge
        why: clicking 1 3 is right, and clicking 1 2 cuts vertex 2 off
        input: |
          4
          0 1 1 1
          1 0 0 0
          1 0 0 1
          1 0 1 0
          1 1
      - name: two-triangles-red
        why: the minimum cut is smaller than the minimum degree
        generate: planted_cut sizes=3,3 bridges=1 percent=100 colour=red
      - name: three-red-path
        why: (1, 1) is out of reach at n = 3 in this colour too
        input: |
          3
          1 0 1
          0 1 0
          1 0 1
          1 1
      - name: three-one-colour-red
        why: three components at n = 3 give -1, not 2
        generate: shape kind=complete n=3 goal=both colour=red
      - name: three-one-colour-blue
        why: three components at n = 3 give -1, not 2
        generate: shape kind=complete n=3 goal=both colour=blue
      - name: three-neither
        why: (0, 0) at the smallest n
        input: |
          3
          0 0 1
          0 0 1
          1 1 0
          0 0
      - name: three-cut-red
        why: n = 3 is impossible only for (1, 1) and (0, 0)
        generate: shape kind=complete n=3 colour=red
      - name: three-cut-blue
        why: n = 3 is impossible only for (1, 1) and (0, 0)
        generate: shape kind=complete n=3 colour=blue
      - name: three-path-cut
        why: one click, on the smallest graph
        generate: shape kind=path n=3 colour=blue
      - name: neither-connected-now
        why: (0, 0) from a graph that is connected in both colours
        generate: shape kind=path n=4 goal=neither colour=red
      - name: four-path
        why: the smallest graph that is already (1, 1)
        generate: shape kind=path n=4 goal=both colour=red
      - name: four-one-colour-red
        why: the clicks must form a path, since a star cuts its centre off
        generate: shape kind=complete n=4 goal=both colour=red
      - name: four-one-colour-blue
        why: the clicks must form a path, since a star cuts its centre off
        generate: shape kind=complete n=4 goal=both colour=blue
      - name: four-star-blue
        why: the smallest star, which costs 2
        generate: star n=4 colour=blue
      - name: four-star-and-edge
        why: the last ray is a bridge, and the centre is not vertex 1
        generate: star n=4 centre=4 extra=1 place=low colour=red
      - name: four-two-pairs-red
        why: two components that are cliques cost 1, unlike a star
        generate: components sizes=2,2 colour=red
      - name: four-two-pairs-blue
        why: two components that are cliques cost 1, unlike a star
        generate: components sizes=2,2 colour=blue
      - name: four-pair-between
        why: a path through first vertices cuts off the middle one
        generate: components sizes=1,2,1 labels=sorted colour=red
      - name: four-pair-first
        why: joining every component to vertex 1 cuts it off
        generate: components sizes=2,1,1 labels=sorted colour=blue
      - name: four-pair-last
        why: the only component with room to spare comes last
        generate: components sizes=1,1,2 labels=sorted colour=red
      - name: five-star
        why: a star around a middle vertex
        generate: star n=5 centre=3 colour=blue
      - name: six-star
        why: the centre is vertex n - 1, which an answer made of the last vertices would use
        generate: star n=6 centre=5 colour=red
      - name: five-singletons-and-pair
        why: four components, only one of them not a single vertex
        generate: components sizes=1,1,2,1 colour=red
      - name: seven-three-components
        why: components that are trees, at the group's largest n
        generate: components sizes=2,3,2 percent=0 colour=blue
      - name: two-triangles-blue
        why: the minimum cut is smaller than the minimum degree
        generate: planted_cut sizes=3,3 bridges=1 percent=100 colour=blue
      - name: triangles-apart
        why: already cut, although no vertex is isolated
        generate: components sizes=3,3 goal=cut colour=blue
      - name: seven-hub
        why: a cut vertex whose edges are no bridges
        generate: planted_cut sizes=3,4 bridges=2 spread=hub percent=100 colour=red
      - name: seven-one-bridge
        why: vertices 1 and n are on the same side of the cut
        generate: planted_cut sizes=4,3 bridges=1 percent=100 labels=ends colour=blue
      - name: seven-complete
        why: every vertex has the largest degree
        generate: shape kind=complete n=7 colour=red
      - name: seven-cycle
        why: no bridge, so two clicks
        generate: shape kind=cycle n=7 colour=blue
      - name: four-star-first
        why: the smallest star, around vertex 1, with a loop at every leaf
        generate: star n=4 centre=1 loops=weakest colour=blue
      - name: four-lone-second
        why: the only spare edge joins vertices 1 and n
        generate: star n=4 centre=2 extra=1 place=ends loops=weakest colour=blue
      - name: five-two-spare-edges
        why: every leaf has a second edge, or all but one
        generate: star n=5 centre=3 extra=2 colour=red
      - name: five-lone-last
        why: already cut, and only vertex n is apart
        generate: components sizes=4,1 labels=sorted goal=cut colour=red
      - name: four-second-alone
        why: the only minimum cut is around vertex 2, which shares its neighbour with vertex 1
        input: |
          4
          0 0 1 1
          0 0 1 0
          1 1 0 1
          1 0 1 0
          1 0
      - name: six-loops-level-degrees
        why: with the diagonal counted, every vertex has the same degree
        generate: shape kind=nearly_complete n=6 labels=sorted loops=weakest colour=blue
      - name: tiny-3-empty-red-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,clique1,clique1 goal=cut colour=red
      - name: tiny-3-empty-blue-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,clique1,clique1 goal=cut colour=blue
      - name: tiny-3-edge-blue-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,clique2 goal=cut colour=blue
      - name: tiny-3-edge-blue-cut-other
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,clique2 goal=cut_other colour=blue
      - name: tiny-4-empty-red-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,clique1,clique1,clique1 goal=cut colour=red
      - name: tiny-4-empty-red-cut-other
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,clique1,clique1,clique1 goal=cut_other colour=red
      - name: tiny-4-empty-blue-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,clique1,clique1,clique1 goal=cut colour=blue
      - name: tiny-4-empty-blue-cut-other
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,clique1,clique1,clique1 goal=cut_other colour=blue
      - name: tiny-4-edge-red-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,clique2,clique1 goal=cut colour=red
      - name: tiny-4-edge-red-cut-other
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,clique2,clique1 goal=cut_other colour=red
      - name: tiny-4-edge-blue-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,clique2,clique1 goal=cut colour=blue
      - name: tiny-4-pairs-red-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique2,clique2 goal=cut colour=red
      - name: tiny-4-pairs-red-cut-other
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique2,clique2 goal=cut_other colour=red
      - name: tiny-4-pairs-blue-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique2,clique2 goal=cut colour=blue
      - name: tiny-4-pairs-blue-cut-other
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique2,clique2 goal=cut_other colour=blue
      - name: tiny-4-fork-red-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,path3 goal=cut colour=red
      - name: tiny-4-fork-blue-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,path3 goal=cut colour=blue
      - name: tiny-4-fork-blue-cut-other
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique1,path3 goal=cut_other colour=blue
      - name: tiny-4-triangle-red-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique3,clique1 goal=cut colour=red
      - name: tiny-4-triangle-red-cut-other
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique3,clique1 goal=cut_other colour=red
      - name: tiny-4-triangle-blue-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique3,clique1 goal=cut colour=blue
      - name: tiny-4-triangle-blue-cut-other
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=clique3,clique1 goal=cut_other colour=blue
      - name: tiny-4-path-red-cut
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=path4 goal=cut colour=red
      - name: tiny-4-path-red-cut-other
        why: with the others, every graph of up to four vertices, for every target but (0, 0)
        generate: mixed parts=path4 goal=cut_other colour=red
      # Traps: parts of unlike shapes. Each defeats many faulty solvers, and names one.
      - name: trap-cut-1
        why: defeats a solver that sends flows only from a strongest vertex to one vertex of each degree
        generate: mixed parts=split4,band3 bridges=1 labels=sorted colour=red seed=8
      - name: trap-cut-2
        why: defeats a solver that sends flows only from a weakest vertex to one vertex of each degree
        generate: mixed parts=clique1,clique2,clique1,clique2,clique1 bridges=2,2,1,3 labels=reversed colour=red seed=7
      - name: trap-cut-3
        why: defeats a solver that sends flows only from vertex n to one vertex in 3
        generate: mixed parts=clique3,tailed4 bridges=1 spread=hub colour=blue seed=7
      - name: trap-join-1
        why: defeats a solver that takes the other colour for a star if its first and last are leaves
        generate: mixed parts=nicked6,clique1 goal=both colour=red seed=7
      - name: trap-join-2
        why: defeats a solver that joins components by the vertices of most edges in a path, leaving each by its last vertex
        generate: mixed parts=clique1,clique1,nicked3 goal=both colour=blue seed=7
      - name: trap-join-3
        why: defeats a solver that joins components from the last by the vertices of fewest edges to the first of them
        generate: mixed parts=clique1,clique1,clique1,clique1,wheel3 goal=both labels=sorted colour=blue seed=7
      - name: trap-join-4
        why: defeats a solver that tries only the first 3 clicks at a lone vertex
        generate: mixed parts=clique1,nicked6 goal=both labels=sorted colour=blue seed=3
      - name: trap-join-5
        why: defeats a solver that clicks only edges outside one depth-first tree of the other colour
        generate: mixed parts=clique1,clique1,clique2 goal=both labels=sorted colour=blue seed=8
      - name: trap-join-6
        why: defeats a solver that joins components by middle vertices in a path, leaving each by its last vertex
        generate: mixed parts=clique1,clique2,clique1 goal=both colour=blue seed=9
      - name: trap-join-7
        why: defeats a solver that joins components by the vertices of fewest edges in a binary tree
        generate: mixed parts=clique1,clique1,clique4 goal=both colour=red seed=9
      - name: trap-join-8
        why: defeats a solver that joins components by the vertices of fewest edges to the first of them
        generate: mixed parts=clique2,clique1,clique1,clique1,clique1 goal=both colour=red seed=1
      - name: trap-join-9
        why: defeats a solver that labels components in one pass
        generate: mixed parts=path7 goal=both colour=red seed=1
      - name: trap-join-10
        why: defeats a solver that takes a colour with half the edges and no lone vertex for connected
        generate: mixed parts=clique4,clique2 goal=both colour=blue seed=9
      - name: trap-join-11
        why: defeats a solver that tries only the last 3 clicks at a lone vertex
        generate: mixed parts=nicked5,clique1 goal=both colour=blue seed=8
      - name: trap-join-12
        why: defeats a solver that tries only the first 3 clicks at a lone vertex
        generate: mixed parts=clique1,nicked5 goal=both colour=red seed=5
      - name: trap-join-13
        why: defeats a solver that joins components by the vertices of most edges in a path, leaving each by its last vertex
        generate: mixed parts=clique1,split3,clique1 goal=both labels=reversed colour=red seed=5
      - name: trap-join-14
        why: defeats a solver that joins components by the vertices of fewest edges to the first of them
        generate: mixed parts=clique1,clique1,clique2,clique1 goal=both colour=blue seed=8
      - name: trap-join-15
        why: defeats a solver that joins components from the last by the vertices of fewest edges to the first of them
        generate: mixed parts=clique2,clique1,clique1,clique1,clique1,clique1 goal=both labels=reversed colour=red seed=7

  - name: both
    points: 35
    validator_args: targets=11
    cases:
      - name: star-red
        why: the one exception, which costs 2
        generate: star colour=red
      - name: star-blue
        why: the one exception, which costs 2
        generate: star colour=blue
      - name: star-and-edge-red
        why: only two of the rays are not bridges
        generate: star extra=1 colour=red
      - name: already-both
        why: nothing to do on a large graph
        generate: random_graph goal=both colour=red
      - name: long-path
        why: already connected, by one path through all vertices
        generate: shape kind=path goal=both labels=sorted colour=blue
      - name: one-colour-red
        why: the most clicks that (1, 1) can need
        generate: shape kind=complete goal=both colour=red
      - name: one-colour-blue
        why: the most clicks that (1, 1) can need
        generate: shape kind=complete goal=both colour=blue
      - name: star-first
        why: the centre is vertex 1
        generate: star centre=1 colour=red
      - name: star-second
        why: the centre is among the vertices that a fixed answer would use
        generate: star centre=2 n=249 colour=blue
      - name: star-third
        why: the centre is among the vertices that a fixed answer would use
        generate: star centre=3 n=64 colour=red
      - name: star-last
        why: the centre is vertex n
        generate: star centre=250 colour=blue
      - name: star-and-edge-blue
        why: only two of the rays are not bridges
        generate: star extra=1 colour=blue
      - name: star-and-last-edge
        why: the only safe clicks are the last that a scan reaches
        generate: star centre=1 extra=1 place=high colour=red
      - name: star-and-first-edge
        why: the only safe clicks are the first, and the centre is last
        generate: star centre=250 extra=1 place=low colour=blue
      - name: star-and-edges
        why: some rays are bridges and some are not
        generate: star extra=40 n=129 colour=red
      - name: star-less-a-ray
        why: n - 2 rays are no star, and the lone vertex needs care
        generate: star missing=1 colour=blue
      - name: star-less-two-rays
        why: vertex 1 is joined to all of its component, which is no clique, and cannot take both lone vertices
        generate: star n=40 centre=1 missing=2 colour=red
      - name: broom
        why: a tree of n - 1 edges that is not a star
        generate: shape kind=tree goal=both n=100 colour=red
      - name: lone-vertex-and-tree
        why: a single vertex and a sparse component cost 1
        generate: components sizes=1,249 percent=0 colour=blue
      - name: pair-and-clique
        why: the smallest component that is not a single vertex
        generate: components sizes=2,248 colour=red
      - name: two-halves
        why: two cliques of the same size
        generate: components sizes=125,125 colour=blue
      - name: clique-between-red
        why: a path through first vertices cuts off the clique's
        generate: components sizes=1,248,1 labels=sorted colour=red
      - name: clique-between-blue
        why: a path through first vertices cuts off the clique's
        generate: components sizes=1,248,1 labels=sorted colour=blue
      - name: clique-first-red
        why: joining every component to vertex 1 cuts it off
        generate: components sizes=248,1,1 labels=sorted colour=red
      - name: clique-first-blue
        why: joining every component to vertex 1 cuts it off
        generate: components sizes=248,1,1 labels=sorted colour=blue
      - name: clique-last
        why: joining every component to vertex n cuts it off
        generate: components sizes=1,1,248 labels=sorted colour=blue
      - name: clique-and-singles
        why: every component but one is a single vertex
        generate: components sizes=1,1,1,200,1,1,1 colour=red
      - name: one-edge-red
        why: n - 1 components
        generate: components parts=249 colour=red
      - name: one-edge-blue
        why: n - 1 components
        generate: components parts=249 colour=blue
      - name: matching
        why: every component is a pair
        generate: shape kind=unmatched goal=both colour=red
      - name: three-components
        why: the fewest components that need two clicks
        generate: components parts=3 percent=30 colour=blue
      - name: many-trees
        why: a component is found only by a long search
        generate: components parts=12 percent=0 colour=red
      - name: many-cliques
        why: many components of mixed sizes
        generate: components parts=90 colour=blue
      - name: star-next-to-last
        why: the centre is vertex n - 1, and only it has a loop
        generate: star centre=127 n=128 loops=rest colour=red
      - name: star-and-outer-edge
        why: the only spare edge joins vertices 1 and n, and loops make the other leaves look as good
        generate: star extra=1 place=ends loops=weakest colour=red
      - name: star-and-last-edge-looped
        why: the other leaves have loops, and the centre is in the middle
        generate: star n=65 centre=33 extra=1 place=high loops=weakest colour=blue
      - name: nearly-one-colour
        why: the only edge of one colour is in the middle
        generate: shape kind=nearly_complete n=32 goal=both labels=sorted colour=blue
      - name: dense-between
        why: as clique-between, but the large component lacks a few edges
        generate: components sizes=1,30,1 percent=99 labels=sorted colour=blue
      # Traps: parts of unlike shapes. Each defeats many faulty solvers, and names one.
      - name: trap-join-16
        why: defeats a solver that clicks only edges outside one depth-first tree of the other colour
        generate: mixed parts=clique1,clique1,clique24 goal=both labels=sorted colour=red seed=6
      - name: trap-join-17
        why: defeats a solver that takes the other colour for a star if the rest is regular
        generate: mixed parts=clique1,cycle24 goal=both colour=blue seed=9
      - name: trap-join-18
        why: defeats a solver that joins components by the vertices of most edges in a path, leaving each by its last vertex
        generate: mixed parts=clique1,wheel28,clique1 goal=both labels=reversed colour=blue seed=7
      - name: trap-join-19
        why: defeats a solver that joins components from the last by the vertices of fewest edges to the first of them
        generate: mixed parts=nicked29 goal=both labels=sorted colour=red seed=1
      - name: trap-join-20
        why: defeats a solver that takes the other colour for a star if no two neighbours share a neighbour
        generate: mixed parts=clique2,clique25 goal=both labels=reversed colour=blue seed=4
      - name: trap-join-21
        why: defeats a solver that joins components by the vertices of most edges in a path, leaving each by its last vertex
        generate: mixed parts=clique1,star25,clique1 goal=both labels=reversed colour=red seed=7
      - name: trap-join-22
        why: defeats a solver that joins components from the last by the vertices of fewest edges to the first of them
        generate: mixed parts=nicked29 goal=both labels=sorted colour=blue seed=9
      - name: trap-join-23
        why: defeats a solver that joins components by the vertices of fewest edges to the first of them
        generate: mixed parts=clique1,clique1,clique1,clique1,clique19 goal=both colour=blue seed=8

  - name: cut
    points: 50
    validator_args: targets=00,01,10
    cases:
      - name: lookalike-side
        why: the far side shares more neighbours with vertex 1 than much of its own side does
        generate: mixed parts=band16,clique7 bridges=3 spread=hub labels=sorted colour=red seed=1
      - name: necklace-missed
        why: 1,500 random contractions can all miss the only minimum cut
        generate: necklace width=5 colour=red seed=7
      - name: zigzag-red
        why: every shortest path from vertex 1 or n blocks the others, whichever sink it has
        generate: zigzag colour=red
      - name: nearly-complete
        why: two vertices in the middle are cheaper by one, and their loops hide it
        generate: shape kind=nearly_complete labels=sorted loops=weakest colour=red
      - name: neither
        why: (0, 0) is never reachable
        generate: random_graph goal=neither colour=red
      - name: neither-half-way
        why: (0, 0) when one colour is already disconnected
        generate: components parts=4 goal=neither colour=blue
      - name: already-cut-red
        why: no clicks, although every vertex has many edges
        generate: components sizes=100,150 percent=80 goal=cut colour=red
      - name: already-cut-blue
        why: no clicks, although every vertex has many edges
        generate: components sizes=100,150 percent=80 goal=cut colour=blue
      - name: already-cut-trees
        why: no clicks, although a leaf offers a cut of one edge first
        generate: components sizes=70,60 percent=0 goal=cut colour=blue
      - name: already-cut-pair
        why: no clicks, although only a pair is apart, and its one edge looks like a bridge
        generate: components sizes=38,2 labels=sorted goal=cut colour=red
      - name: already-cut-cycles
        why: no clicks, although there are n edges, no bridge, and every degree is 2
        generate: regular n=60 degree=2 size=25 swaps=0 colour=red
      - name: no-edges
        why: the colour to cut has no edges at all
        generate: shape kind=complete goal=cut_other colour=red
      - name: complete-red
        why: the largest answer, n - 1
        generate: shape kind=complete colour=red
      - name: complete-blue
        why: the largest answer, n - 1
        generate: shape kind=complete colour=blue
      - name: unmatched
        why: the slowest case for flows, with the other colour in pieces
        generate: shape kind=unmatched colour=blue
      - name: random-red
        why: the minimum cut is around one vertex
        generate: random_graph colour=red
      - name: random-blue
        why: the minimum cut is around one vertex
        generate: random_graph colour=blue
      - name: swap-roles
        why: the colour to keep starts disconnected, and the cut itself connects it
        generate: components parts=5 percent=60 goal=cut_other colour=red
      - name: star-cut
        why: a star is no exception for this target
        generate: star goal=cut colour=blue
      - name: tree
        why: every edge is a bridge
        generate: shape kind=tree colour=red
      - name: cycle
        why: the longest augmenting paths
        generate: shape kind=cycle colour=blue
      - name: thick-cycle
        why: regular, with many cuts near the minimum
        generate: shape kind=cycle width=20 colour=red
      - name: grid
        why: the cheapest cut is around a corner
        generate: shape kind=grid width=10 colour=blue
      - name: bipartite
        why: no two neighbours share a neighbour
        generate: shape kind=bipartite width=120 colour=red
      - name: one-bridge-red
        why: a single edge joins two dense halves
        generate: planted_cut bridges=1 colour=red
      - name: one-bridge-blue
        why: a single edge joins two dense halves
        generate: planted_cut bridges=1 colour=blue
      - name: planted-red
        why: a few edges join two dense halves, and there is no bridge
        generate: planted_cut bridges=5 colour=red
      - name: planted-blue
        why: a few edges join two dense halves, and there is no bridge
        generate: planted_cut bridges=5 colour=blue
      - name: planted-in-order
        why: the first vertices are all on one side
        generate: planted_cut sizes=200,50 bridges=2 labels=sorted colour=red
      - name: ends-together
        why: vertices 1 and n are on the same side
        generate: planted_cut sizes=220,30 bridges=7 labels=ends colour=blue
      - name: one-below-degree-red
        why: the cut beats the minimum degree by one, and degrees do not show it
        generate: planted_cut below=1 percent=100 spread=matched colour=red
      - name: one-below-degree-blue
        why: the cut beats the minimum degree by one, and degrees do not show it
        generate: planted_cut below=1 percent=100 spread=matched colour=blue
      - name: matched-cliques
        why: a perfect matching joins two cliques, so a flow needs 125 paths, nearly all of three edges
        generate: planted_cut below=1 percent=100 spread=matched ring=1 colour=blue seed=1
      - name: wide-and-hidden
        why: a wide cut just under the minimum degree, which random contraction seldom finds
        generate: planted_cut below=1 percent=60 colour=red
        seeds: 2
      - name: small-side
        why: one side is a small clique, joined by almost its degree
        generate: planted_cut sizes=238,12 below=1 percent=100 spread=matched colour=blue
      - name: triangle-side
        why: the smallest side that can beat the minimum degree
        generate: planted_cut sizes=247,3 bridges=1 percent=100 labels=sorted colour=red
      - name: triangle-first
        why: that side holds vertex 1
        generate: planted_cut sizes=3,247 bridges=1 percent=100 labels=sorted colour=blue
      - name: hub-red
        why: all bridges meet at one vertex, which looks as if it belonged to the far side
        generate: planted_cut sizes=125,125 bridges=110 percent=100 spread=hub colour=red
      - name: hub-blue
        why: that vertex lacks only two edges, and shares all but one of its bridges with each neighbour across the cut
        generate: planted_cut sizes=125,125 below=1 percent=100 spread=hub colour=blue
      - name: vertex-wins
        why: one vertex is cheaper by one than the planted cut
        generate: planted_cut sizes=125,124 bridges=9 weakest=8 colour=red
      - name: vertex-loses
        why: one vertex is dearer by one than the planted cut
        generate: planted_cut sizes=125,124 bridges=9 weakest=10 colour=blue
      - name: first-vertex-alone
        why: the only minimum cut is around vertex 1, which Stoer-Wagner meets in its last phase
        generate: planted_cut sizes=100,99 bridges=30 weakest=20 labels=reversed colour=blue
      - name: first-vertex-covered
        why: the same, in a graph so dense that one other vertex is joined to all
        generate: planted_cut sizes=39 percent=100 weakest=30 labels=reversed colour=red
      - name: last-vertex-alone
        why: the only minimum cut is around vertex n
        generate: planted_cut sizes=249 percent=30 weakest=40 labels=sorted colour=red
      - name: side-pocket
        why: the vertices that are farthest apart, and those of least degree, are all on one side
        generate: planted_cut sizes=230,20 inside=band degree=8 bridges=2 spread=matched colour=blue
      - name: two-thin-bundles
        why: one pair of bundles among a thousand is the cut
        generate: planted_cut parts=50 bridges=2 thin=2 ring=1 percent=100 spread=matched colour=red
      - name: ring-of-clusters
        why: the cut goes through two bundles, far apart
        generate: planted_cut parts=10 bridges=4 ring=1 colour=red
      - name: chain-of-clusters
        why: many equal cuts, so a mix of two of them is wrong
        generate: planted_cut parts=25 bridges=3 percent=100 colour=blue
      - name: bipartite-sides
        why: the sides are not cliques, so common neighbours do not reveal them
        generate: planted_cut inside=bipartite below=1 colour=red
      - name: sparse-sides-red
        why: sparse halves, between which a greedy order wanders
        generate: planted_cut inside=regular degree=8 below=1 colour=red
      - name: sparse-sides-blue
        why: sparse halves, between which a greedy order wanders
        generate: planted_cut inside=regular degree=8 below=1 colour=blue
      - name: sparse-clusters
        why: sparse clusters in a chain, where flow must be rerouted
        generate: planted_cut parts=5 inside=regular degree=6 below=1 colour=red
      - name: sixty-five
        why: just past one machine word of vertices
        generate: planted_cut n=65 below=2 percent=70 colour=blue
      - name: blocked-path
        why: a shortest path from vertex 1 blocks the others, so a flow needs its reverse edges
        input: |
          20
          0 1 0 1 0 0 0 0 0 0 0 0 1 0 0 0 0 0 0 0
          1 0 0 0 1 0 0 0 1 0 0 0 0 0 1 0 0 0 0 0
          0 0 0 0 0 0 0 0 1 0 1 0 0 1 0 0 0 0 0 0
          1 0 0 0 0 1 0 0 0 0 0 0 1 0 0 0 0 0 0 0
          0 1 0 0 0 0 0 0 0 0 1 0 0 1 0 0 0 0 0 0
          0 0 0 1 0 0 0 1 0 0 0 1 0 0 0 0 0 0 0 0
          0 0 0 0 0 0 0 0 1 1 0 0 1 0 0 0 0 0 0 0
          0 0 0 0 0 1 0 0 0 1 0 1 0 0 0 0 0 0 0 0
          0 1 1 0 0 0 1 0 0 0 0 0 0 0 0 0 0 0 0 0
          0 0 0 0 0 0 1 1 0 0 0 1 0 0 0 0 0 0 0 1
          0 0 1 0 1 0 0 0 0 0 0 0 0 1 0 0 0 0 0 0
          0 0 0 0 0 1 0 1 0 1 0 0 0 0 0 0 0 0 0 0
          1 0 0 1 0 0 1 0 0 0 0 0 0 0 0 0 0 0 0 0
          0 0 1 0 1 0 0 0 0 0 1 0 0 0 0 0 0 0 0 0
          0 1 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 0 1 1
          0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 0 1 0 1
          0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 1 1
          0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 1 0 1 0
          0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 1 1 0 0
          0 0 0 0 0 0 0 0 0 1 0 0 0 0 1 1 1 0 0 0
          1 0
      - name: zigzag-blue
        why: the same trap, with the vertices in any order
        generate: zigzag labels=shuffled colour=blue
      - name: zigzag-reversed
        why: the same trap, numbered from the other end
        generate: zigzag labels=reversed colour=blue
      - name: eight
        why: the smallest graph whose cut of two beats the minimum degree, just past the first group
        generate: planted_cut sizes=4,4 bridges=2 percent=100 spread=matched colour=red
      - name: one-word
        why: exactly one machine word of vertices, and the last is in the smallest side
        generate: planted_cut sizes=60,4 bridges=2 percent=100 spread=matched labels=sorted colour=blue
      - name: lone-first
        why: already cut, and only vertex 1 is apart
        generate: components sizes=1,127 labels=sorted goal=cut colour=blue
      - name: lone-last
        why: already cut, and only vertex n is apart
        generate: components sizes=249,1 labels=sorted goal=cut colour=red
      - name: looped-vertex-wins
        why: one vertex is cheaper by one than the planted cut, unless its loop is counted
        generate: planted_cut sizes=20,20 bridges=6 weakest=5 loops=weakest colour=blue
      - name: unlooped-vertex-loses
        why: one vertex is dearer by one, unless a loop that it lacks is taken off
        generate: planted_cut sizes=20,20 bridges=5 weakest=6 loops=rest colour=red
      - name: odd-halves
        why: the widest cut below the minimum degree at an odd n
        generate: planted_cut n=249 below=1 percent=100 colour=blue
      - name: hidden-triangle
        why: the most lopsided cut, which a sample of sinks misses
        generate: planted_cut sizes=247,3 bridges=1 percent=30 colour=red
        seeds: 2
      - name: hidden-pocket
        why: five vertices of ordinary degree are the small side
        generate: planted_cut sizes=245,5 inside=band degree=4 bridges=3 percent=100 spread=matched colour=blue
        seeds: 2
      - name: pocket-after-first
        why: the small side is vertices 2 to 5, and has neither a bridge nor the least or greatest degree
        generate: pocket first=2 colour=red
      - name: pocket-first
        why: that side holds vertex 1, so Stoer-Wagner comes to it in one of its last phases
        generate: pocket first=1 colour=blue
      - name: pocket-last
        why: only the last four sinks are on the far side
        generate: pocket first=247 colour=blue
      - name: pocket-odd
        why: the far side has only odd vertices, in the middle
        generate: pocket first=123 step=2 colour=red
      - name: pocket-even
        why: the far side has only even vertices, far apart
        generate: pocket size=5 first=62 step=30 percent=90 colour=blue
      - name: sparse-and-lopsided
        why: the small side is no denser than the large one
        generate: planted_cut sizes=215,35 inside=regular degree=8 below=1 colour=red
      - name: one-bridge-among-pairs
        why: dozens of cuts beat the minimum degree, and one is a bridge
        generate: planted_cut parts=50 bridges=2 thin=1 percent=100 spread=matched colour=blue
      - name: best-of-many
        why: many cuts are far below the minimum degree, and the first found is not the least
        generate: planted_cut parts=12 bridges=6 thin=2 ring=1 colour=red
      - name: bridged-cycles
        why: only n + 1 edges and no leaf, and a search must go round 247 vertices to find the bridge's far side
        generate: planted_cut sizes=3,247 inside=regular degree=2 bridges=1 labels=sorted colour=blue
      - name: regular-cubic-red
        why: every degree is 3, and two edges cut off four vertices
        generate: regular colour=red seed=52
      - name: regular-cubic-blue
        why: those four are neither near to vertex 1 nor far from it, and neither first nor last
        generate: regular colour=blue seed=46
      - name: regular-five
        why: every degree is 5, and four edges cut off six vertices
        generate: regular degree=5 size=6 swaps=2 colour=red seed=53
      - name: regular-halves
        why: every degree is 39, and 38 edges join the halves
        generate: regular n=80 degree=39 size=40 swaps=19 colour=blue
      - name: hub-first
        why: vertex 1 has all the bridges to a small side, and lacks only two edges
        generate: planted_cut sizes=114,6 below=1 percent=100 spread=hub labels=sorted colour=red
      - name: necklace-missed-blue
        why: 1,500 random contractions can miss the cut in this colour too
        generate: necklace width=5 colour=blue seed=11
      - name: necklace-red
        why: the most cuts within two of the minimum, which random contraction finds least often
        generate: necklace width=5 colour=red
        seeds: 5
      - name: necklace-blue
        why: the same, with narrower links
        generate: necklace width=4 colour=blue
        seeds: 2
      - name: two-beads-a
        why: a side of 11 vertices, too few for sampled sinks, that greedy growth misses from every start
        generate: necklace width=3 apart=3 colour=blue seed=3
      - name: two-beads-b
        why: the same, with other numbers
        generate: necklace width=3 apart=3 colour=blue seed=4
      - name: shared-neighbour
        why: a flow from several sources needs two of their edges to one vertex
        input: |
          14
          1 0 1 1 1 0 0 1 0 1 1 1 1 1
          0 1 1 0 1 0 1 1 1 1 0 1 1 1
          1 1 1 0 0 1 1 0 1 1 1 0 1 1
          1 0 0 1 0 1 1 0 1 1 1 0 1 1
          1 1 0 0 1 1 0 0 1 1 1 1 1 1
          0 0 1 1 1 1 1 1 1 0 1 1 0 0
          0 1 1 1 0 1 1 1 0 1 1 0 1 1
          1 1 0 0 0 1 1 1 1 1 1 0 1 1
          0 1 1 1 1 1 0 1 1 0 1 1 1 0
          1 1 1 1 1 0 1 1 0 1 0 1 0 1
          1 0 1 1 1 1 1 1 1 0 1 1 0 0
          1 1 0 0 1 1 0 0 1 1 1 1 1 1
          1 1 1 1 1 0 1 1 1 0 0 1 1 0
          1 1 1 1 1 0 1 1 0 1 0 1 0 1
          0 1
      - name: edge-given-back
        why: a flow must take a unit back from an edge, and then count that edge as free
        input: |
          13
          1 1 1 1 1 1 1 1 1 1 0 0 0
          1 1 0 1 0 1 1 1 1 1 1 1 0
          1 0 1 1 0 0 1 1 1 1 1 1 1
          1 1 1 1 1 1 0 0 0 1 0 1 1
          1 0 0 1 1 0 1 0 1 1 1 1 1
          1 1 0 1 0 1 1 1 1 1 1 0 1
          1 1 1 0 1 1 1 1 0 0 1 1 1
          1 1 1 0 0 1 1 1 1 1 1 1 0
          1 1 1 0 1 1 0 1 1 0 1 1 1
          1 1 1 1 1 1 0 1 0 1 0 1 1
          0 1 1 0 1 1 1 1 1 0 1 1 1
          0 1 1 1 1 0 1 1 1 1 1 1 0
          0 0 1 1 1 1 1 0 1 1 1 0 1
          0 1
      - name: first-of-250
        why: the only minimum cut is around vertex 1, after all 249 phases of Stoer-Wagner
        generate: planted_cut sizes=249 percent=30 weakest=40 labels=reversed colour=blue
      - name: last-of-250-dense
        why: the only minimum cut is around vertex n, which shares most of its neighbours with vertex 1
        generate: planted_cut sizes=249 percent=90 weakest=200 labels=sorted colour=blue
      - name: triangle-on-a-cycle
        why: the bridge joins vertices 3 and 4, and a search from the triangle finds a side of 247
        generate: planted_cut sizes=3,247 inside=regular degree=2 bridges=1 spread=matched labels=sorted seed=4
      - name: forked-cycle
        why: a search passes 246 vertices before it finds either of two ways back to vertex 1
        generate: shape kind=forked_cycle labels=sorted
      # Traps: parts of unlike shapes. Each defeats many faulty solvers, and names one.
      - name: trap-cut-4
        why: defeats a solver that sends flows only from a weakest vertex to the upper half
        generate: mixed parts=bipartite13,bipartite14,bipartite11 bridges=2,3 spread=matched labels=sorted colour=red seed=8
      - name: trap-cut-5
        why: defeats a solver that sends flows only from vertex n to the lower half
        generate: mixed parts=band4,nicked4,clique2,clique21,clique20 bridges=1,2,2,3 colour=red seed=9
      - name: trap-cut-6
        why: defeats a solver that sends flows only from vertex n to those with the fewest neighbours in common
        generate: mixed parts=bipartite17,random12 bridges=3 spread=hub labels=reversed colour=red seed=8
      - name: trap-cut-7
        why: defeats a solver that looks only for cuts of up to 2 edges, where the colour is bipartite
        generate: mixed parts=bipartite23,bipartite8 bridges=3 colour=blue seed=6
      - name: trap-cut-8
        why: defeats a solver that sends flows only from vertex 1 to those with the fewest neighbours in common
        generate: mixed parts=ladder19,clique4 bridges=2 spread=hub labels=sorted colour=blue seed=7
      - name: trap-cut-9
        why: defeats a solver that sends flows only from vertex 1 to one vertex in 2
        generate: mixed parts=clique12,clique5,clique9,clique5 bridges=5,2,1 colour=red seed=1
      - name: trap-cut-10
        why: defeats a solver that sends flows only from a weakest vertex to the farthest vertices, where there is no triangle
        generate: mixed parts=bipartite7,bipartite6,bipartite13,bipartite5,bipartite7 bridges=2,3,3,1 spread=matched labels=sorted colour=blue seed=4
      - name: trap-cut-11
        why: defeats a solver that sends flows only from vertex 1 to the upper half
        generate: mixed parts=band12,band5,band6,band19 bridges=1,1,2,2 spread=matched labels=sorted colour=red seed=2
      - name: trap-cut-12
        why: defeats a solver that sends flows only between vertices i and n + 1 - i
        generate: mixed parts=ladder8,clique6,nicked8 bridges=1,1,2 spread=hub labels=sorted colour=blue seed=2
      - name: trap-cut-13
        why: defeats a solver that takes a minimum degree of n / 2 - 1 for connected
        generate: mixed parts=bipartite25 goal=cut_other labels=sorted colour=blue seed=1
      - name: trap-cut-14
        why: defeats a solver that sends flows only from vertex 1 to the upper half
        generate: mixed parts=random7,random4,random2,random6,random4 bridges=1,1,2,1,2 colour=blue seed=6
      - name: trap-cut-15
        why: defeats a solver that sends flows only from vertex n to those with the fewest neighbours in common
        generate: mixed parts=split12,split12,split18 bridges=2,4 spread=hub colour=blue seed=7
      - name: trap-cut-16
        why: defeats a solver that sends flows only from a weakest vertex to the upper half
        generate: mixed parts=unmatched8,random8,nicked22 bridges=1,2 spread=matched labels=sorted colour=blue seed=6
      - name: trap-cut-17
        why: defeats a solver that takes a loop for an edge
        generate: mixed parts=clique1,path23 colour=red seed=7
      - name: trap-cut-18
        why: defeats a solver that sends flows only from vertex n to the lower half
        generate: mixed parts=random23,band3 bridges=1 colour=red seed=2
      - name: trap-cut-19
        why: defeats a solver that sends flows only from vertex n to the lower half
        generate: mixed parts=clique5,clique7,clique13 bridges=1,1,2 spread=matched labels=reversed colour=red seed=7
      - name: trap-cut-20
        why: defeats a solver that leaves Stoer-Wagner at a cut of half the minimum degree
        generate: mixed parts=band6,band6,band7,band7,band9 bridges=2,2,1,2 spread=matched labels=reversed colour=red seed=8
      - name: trap-cut-21
        why: defeats a solver that sends flows only from vertex n to the lower half
        generate: mixed parts=band24,split8,clique4 bridges=1,1,2 spread=matched labels=sorted colour=blue seed=2
      - name: trap-cut-22
        why: defeats a solver that skips the last two phases of Stoer-Wagner
        generate: mixed parts=unmatched8,clique24 bridges=4 spread=hub labels=sorted colour=blue seed=1
      - name: trap-cut-23
        why: defeats a solver that counts loops in the degrees
        generate: mixed parts=band23,random2,random18,clique8 bridges=4,4,6 labels=sorted colour=blue seed=7
      - name: trap-cut-24
        why: defeats a solver that sends flows only from vertex n to those with the fewest neighbours in common
        generate: mixed parts=clique8,bipartite24 bridges=4 spread=hub colour=red seed=9
      - name: trap-cut-25
        why: defeats a solver that sends flows only from vertex 1 to those with the fewest neighbours in common
        generate: mixed parts=bipartite23,clique12 bridges=3 spread=hub labels=sorted colour=blue seed=7
      - name: trap-cut-26
        why: defeats a solver that takes a colour with half the edges and no lone vertex for connected
        generate: mixed parts=unmatched9,unmatched19 labels=sorted colour=blue seed=7
