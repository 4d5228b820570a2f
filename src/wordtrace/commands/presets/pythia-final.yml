about: >-
  The final checkpoints of five Pythia models (Biderman et al. 2023), against people's ratings in
  WordSim353.

models:
  - name: pythia-{14m,31m,70m,160m,410m}
    checkpoints: EleutherAI/pythia-{14m,31m,70m,160m,410m}
    steps: final

benchmarks:
  - wordsim353
