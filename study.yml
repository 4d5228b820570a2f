about: >-
  A demo. Three tiny one-layer GPT-NeoX models, 16, 32 and 64 wide, really trained on WordNet's
  glosses, beside PPMI vectors counted from the same text. They know 2,000 lower-case words. lm-1
  and lm-2 are two seeds of a two-layer language model, trained on that text with every word left
  in. They all show what wordtrace does, and say nothing about Pythia or other large models.

models:
  - name: tiny-{16,32,64}
    checkpoints: demo/checkpoints/tiny-{16,32,64}
    tokens_per_step: 2048
  # What was recorded of the language model: its embeddings and surprisal, then its hidden layers.
  - name: lm-{1,2}
    tables: demo/checkpoints/lm
    group: lm
    tokens_per_step: 384
    align: never
  - name: lm-{1,2}
    tables: demo/checkpoints/lm
    layer: [1, 2]
    group: lm
    tokens_per_step: 384
    align: never

vectors:
  - {name: ppmi, path: demo/checkpoints/ppmi.txt.gz}

benchmarks:
  - wordsim353

norms:
  - {name: wordnet, path: demo/checkpoints/wordnet.csv, frequency: count}

analyses: [change, probes]

# The words in the 2D picture. Change them, then `wordtrace run` again.
pairs: [[king, queen], [tiger, cat], [money, bank], [car, automobile], [doctor, nurse]]
