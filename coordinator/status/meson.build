coordinator_sources += files(
  'connections.c',
  'metrics.c',
  'routes.c',
  'status.c',
  'tables.c',
)

embed = find_program('embed.sh')
foreach kind, inputs : {
  'html': files('page/index.html'),
  'css': files('page/page.css', 'page/query.css'),
  'js': files(
    'page/elements.js',
    'page/wording.js',
    'page/list.js',
    'page/cluster.js',
    'page/work.js',
    'page/layout.js',
    'page/graph.js',
    'page/timeline.js',
    'page/query.js',
    'page/app.js',
  ),
}
  coordinator_sources += custom_target(
    output: 'page_@0@.c'.format(kind),
    input: inputs,
    command: [embed, 'sk_page_' + kind, '@INPUT@'],
    capture: true,
  )
endforeach
