// The layout of a PDF. Each problem's opening and text are appended to this file.

#let data = json("booklet.json")
#let is-booklet = data.problems.len() > 1
#let rule = 0.5pt + luma(110)

#let name-of(problem) = {
  if problem.letter != "" [Problem #problem.letter: ]
  problem.title
}

#let booklet-title = if data.title == "" { "Problems" } else { data.title }
#set document(
  title: if is-booklet { booklet-title } else { data.problems.first().title },
  keywords: data.maker,
  date: none,
)
#set text(font: ("Libertinus Serif", "New Computer Modern Math"), size: 11.5pt, hyphenate: false)
#set smartquote(enabled: false)
#set par(justify: true, spacing: 1.05em)
#set list(indent: 1em)
#set enum(indent: 1em)
#set table(stroke: rule, inset: (x: 7pt, y: 5pt))
#set table.hline(stroke: rule)
#set figure(numbering: none)
#show table: set par(justify: false)
#show table: set align(left)
#show figure.where(kind: table): set block(breakable: true)
#show heading.where(level: 1): set text(size: 20pt)
#show heading.where(level: 2): set text(size: 14pt)
#show heading: set block(below: 0.8em)
#show raw: set text(font: "DejaVu Sans Mono", size: 1.03em)
#show raw.where(block: true): pad.with(left: 1em)

#set page(paper: "a4", margin: (x: 2.3cm, top: 2.2cm, bottom: 2.4cm), footer: context {
  let titles = query(heading.where(level: 1).before(here()))
  if titles.len() > 0 {
    set text(size: 9pt, fill: luma(70))
    if data.title != "" [#data.title #h(1em)]
    titles.last().body
    h(1fr)
    counter(page).display()
  }
})

#let horizontalrule = line(length: 100%, stroke: rule)
#let div-center(body) = align(center, body)
#let div-flushright(body) = align(right, body)
#let div-figure(body) = block(width: 100%, breakable: false, above: 1.3em, below: 1.3em, align(center, body))
#let div-caption(body) = {
  set text(size: 0.9em)
  set par(justify: false)
  body
}
#let div-sidefigure(body) = div-figure(body)
#let row(cells) = grid(columns: (1fr,) * cells.len(), gutter: 1em, ..cells)

// Typst cannot let text flow round a picture. So whole blocks go beside it, until they
// are about as tall as it is.
#let illustrated(share, picture, ..blocks) = context {
  let blocks = blocks.pos()
  let full = page.width - 4.6cm
  let gap = 14pt
  let picture = align(center, {
    set par(justify: false, spacing: 0.6em)
    text(size: 8pt, picture)
  })
  let height = measure(picture, width: full * share).height
  let beside(count) = blocks.slice(0, count).join(parbreak())
  let count = calc.min(1, blocks.len())
  while count < blocks.len() {
    let filled = measure([#beside(count)], width: full * (100% - share) - gap).height
    if filled + 20pt > height { break }
    count += 1
  }
  grid(columns: (1fr, share), gutter: gap, beside(count), picture)
  blocks.slice(count).join(parbreak())
}

#let opening(problem) = {
  pagebreak(weak: true)
  counter(footnote).update(0)
  align(center, {
    heading(level: 1, name-of(problem))
    problem.facts.map(((name, value)) => [#name: #value]).join(h(2em))
  })
  v(0.6em)
}

#let widest(lines) = calc.max(0, ..lines.map(line => line.clusters().len()))

// Every space stays, and a line that is too long is continued after an arrow.
#let listing(lines, columns) = {
  show raw: set text(size: 9pt)
  set par(justify: false, leading: 0.5em)
  for line in lines {
    let rest = line.clusters()
    let pieces = ()
    while rest.len() > columns {
      let cut = columns - 1
      let after-space = rest.slice(0, cut).rev().position(character => character == " ")
      if after-space != none and after-space < columns / 2 { cut -= after-space }
      pieces.push(rest.slice(0, cut).join())
      rest = rest.slice(cut)
    }
    pieces.push(if line == "" { " " } else { rest.join() })
    pieces.map(piece => raw(piece)).join(text(size: 7pt, fill: luma(110), raw("↩")) + linebreak())
    linebreak()
  }
}

#let HALF = 40 // the characters that fit in half of the page
#let WHOLE = 83
#let title-cell(body, ..options) = table.cell(stroke: none, inset: (x: 0pt, y: 5pt), strong(body), ..options)

#let sample-table(lines, ..options) = block(
  // A short sample stays on one page.
  breakable: lines > 25,
  above: 1.1em,
  table(..options),
)

#let dialogue(turns, number) = {
  let cells = ()
  for (side, lines) in turns {
    if side == "pass" {
      cells.push(table.cell(colspan: 2, align: center, stroke: rule, emph(lines.first())))
    } else if side == "read" {
      cells += (table.cell(fill: luma(240), listing(lines, HALF)), [])
    } else {
      cells += ([], listing(lines, HALF))
    }
  }
  sample-table(
    turns.map(((side, lines)) => lines.len() + 1).sum(),
    columns: (1fr, 1fr),
    stroke: (x: rule, y: none),
    inset: (x: 7pt, y: 4pt),
    table.header(
      title-cell(colspan: 2)[Sample Interaction #number],
      table.cell(stroke: rule)[Your program reads],
      table.cell(stroke: rule)[Your program writes],
    ),
    ..cells,
    table.hline(),
  )
}

#let sample(problem, number) = {
  let shown = problem.samples.at(number - 1)
  let titles = (title-cell[Sample Input #number], title-cell[Sample Output #number])
  if shown.dialogue.len() > 0 {
    dialogue(shown.dialogue, number)
  } else if widest(shown.input + shown.output) <= HALF {
    sample-table(
      calc.max(shown.input.len(), shown.output.len()),
      columns: (1fr, 1fr),
      table.header(..titles),
      listing(shown.input, HALF),
      listing(shown.output, HALF),
    )
  } else {
    for (title, lines) in titles.zip((shown.input, shown.output)) {
      let height = lines.map(line => 1 + calc.quo(line.len(), WHOLE)).sum()
      sample-table(height, columns: 1fr, table.header(title), listing(lines, WHOLE))
    }
  }
}

#if is-booklet {
  v(5cm)
  align(center, text(size: 26pt, weight: "bold", booklet-title))
  v(1.5cm)
  context {
    set text(size: 13pt)
    let rows = ()
    for (problem, title) in data.problems.zip(query(heading.where(level: 1))) {
      let place = title.location()
      rows += (strong(problem.letter), link(place, problem.title), [#place.page()])
    }
    align(center, grid(columns: 3, align: (left, left, right), column-gutter: (1.2em, 3em), row-gutter: 0.9em, ..rows))
  }
}
