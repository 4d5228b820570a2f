about: >-
  The study of Liu and Ye, "Tracing the Development of Word Meaning During Training": five Pythia
  models at all 154 steps, against WordSim353 and GloVe.

models:
  - name: pythia-{14m,31m,70m,160m,410m}
    checkpoints: EleutherAI/pythia-{14m,31m,70m,160m,410m}

vectors:
  - {name: glove, hub: stanfordnlp/glove, path: glove.6B.zip, member: glove.6B.300d.txt}

benchmarks:
  - wordsim353

# The paper's 96 pairs. `running-text` scores 305, with each word as it appears in a sentence.
spelling: bare
