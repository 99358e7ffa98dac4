# The benchmark's tools, which the durability tests use too.
bench_text = static_library('bench_text', 'tools/text.c', 'tools/options.c', dependencies: core)
foreach name, extra : {'corpus': [], 'fetch_loop': [], 'load': ['tools/requests.c', 'tools/results.c']}
  executable(name, 'tools' / name + '.c', extra, link_with: bench_text, dependencies: core)
endforeach
