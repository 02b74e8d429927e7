# The program looks for its own DuckDB in ../lib/skein, so an installed tree may be moved anywhere.
fs = import('fs')
foreach folder : [duckdb_dir, duckdb_dir / 'lib']
  if fs.exists(folder / 'libduckdb.so')
    install_data(folder / 'libduckdb.so', install_dir: 'lib/skein')
    break
  endif
endforeach

install_data('../scripts/launch', rename: 'skein-launch', install_dir: get_option('bindir'))
install_man('skein.1')
install_data('skein.conf', 'copyright', '../LICENSE', '../README.md', install_dir: get_option('datadir') / 'doc/skein')
install_subdir('../docs', install_dir: get_option('datadir') / 'doc/skein')
