# Every row goes to exactly one of the two outputs. The file is read for both at once.
template:
  source: {local: genes.tsv, header: true}
sections:
  - name: listed
    source:
      reindex: [{name: id, comparison: join, comparator_file: panel.txt}]
    output: listed.tsv
  - name: others
    source:
      reindex: [{name: id, comparison: antijoin, comparator_file: panel.txt}]
    output: others.tsv
