# A wordtrace study. Uncomment what you need, then `wordtrace run`.
# Paths start from this folder. docs/study.md in wordtrace's checkout lists every setting.

# about: What this study asks. The report opens with it.

# The runs to trace. A study needs one entry here or under `vectors`.
# models:
#   - {name: mine, checkpoints: path/to/run}      # a folder of checkpoints, as Trainer saves them
#   - {name: pythia, checkpoints: EleutherAI/pythia-70m, steps: {log: 10}}   # a hub repository
#   - {name: decades, vector_files: path/to/folder}   # one word2vec or GloVe file for each step
#   - {name: live, recording: live}               # what a Recorder of this name has recorded

# Static vectors to hold the runs against.
# vectors:
#   - {name: glove, path: path/to/glove.txt}

# Word pairs with people's ratings. WordSim353 is built in.
# benchmarks:
#   - wordsim353
#   - {name: rated, path: path/to/pairs.csv}

# Your own pairs and words to follow.
# pairs: [[king, queen], [money, bank]]
# words: [dog, cat, justice]

# More tables and charts.
# analyses: [geometry]
