unit_tests:
  - name: a_rated_pair_needs_every_model_and_an_own_pair_needs_one
    model: pair_coverage
    given:
      - input: source('store', 'settings')
        rows: [{subwords: skip}]
      - input: source('store', 'benchmarks')
        format: csv
        rows: |
          benchmark,in_context
          rated,false
          pairs,false
          uses,true
      - input: ref('models')
        rows: [{model: big, size_rank: 2}, {model: small, size_rank: 1}]
      - input: source('store', 'pairs')
        format: csv
        rows: |
          benchmark,pair_id,word_a,word_b,score
          rated,1,cat,cat,9
          rated,2,cat,rare,5
          rated,3,cat,long,5
          rated,4,cat,late,5
          pairs,1,cat,rare,
          pairs,2,cat,long,
          pairs,3,cat,none,
          uses,1,long#a long day,long#a long rope,5
      - input: ref('stg_word_tokens')
        format: csv
        rows: |
          model,word,n_tokens,absent_steps,zero_steps
          big,cat,1,0,0
          small,cat,1,0,0
          big,rare,1,0,0
          small,rare,0,0,0
          big,long,2,0,0
          small,long,3,0,0
          big,late,1,0,2
          small,late,1,0,0
          big,none,0,0,0
          small,none,0,0,0
          big,long#a long day,2,0,0
          big,long#a long rope,2,0,0
    expect:
      format: csv
      rows: |
        benchmark,pair_id,scored,is_common,cause
        rated,1,true,true,
        rated,2,false,false,a word is unknown to small
        rated,3,false,false,a word is several tokens in all models
        rated,4,false,false,a word is a zero vector at some steps of big
        pairs,1,true,false,a word is unknown to small
        pairs,2,true,true,
        pairs,3,false,false,a word is unknown to all models
        uses,1,true,true,

  - name: only_runs_have_moving_baselines
    model: int_baseline_counterparts
    given:
      - input: source('store', 'settings')
        format: sql
        rows: select []::varchar[] as baselines
      - input: ref('models')
        format: csv
        rows: |
          model,is_static,is_reference,n_steps,final_step
          run,false,true,2,9
          glove,true,false,1,0
      - input: ref('stg_checkpoints')
        rows: [{model: run, step: 0}, {model: run, step: 9}, {model: glove, step: 0}]
    expect:
      format: csv
      rows: |
        model,step,name,other_model,other_step
        run,0,glove,glove,0
        run,0,own_final,run,9
        run,0,reference_final,run,9
        run,0,reference_same_step,run,0
        run,9,glove,glove,0
        run,9,own_final,run,9
        run,9,reference_final,run,9
        run,9,reference_same_step,run,9
        glove,0,glove,glove,0
        glove,0,reference_final,run,9

  - name: a_path_skips_a_step_that_could_not_be_aligned
    model: int_path_counterparts
    given:
      - input: ref('rotations')
        rows: [{model: run, step: 1, status: undecided}, {model: run, step: 0, status: rotated}]
      - input: ref('int_final_counterparts')
        format: csv
        rows: |
          model,step,other_step
          run,0,3
          run,1,3
          run,2,3
          run,3,3
          glove,0,0
    expect:
      format: csv
      rows: |
        model,step,name,other_step
        run,0,final,3
        run,2,final,3
        run,2,previous,0
        run,3,final,3
        run,3,previous,2
        run,3,first,0

  - name: a_milestone_is_held_to_the_end_and_may_predate_the_first_step
    model: milestones
    given:
      - input: ref('stg_checkpoints')
        format: sql
        rows: >-
          select model, step, 10 * step as tokens_seen
          from unnest(['dips', 'late', 'flat']) as models (model), range(4) as steps (step)
      - input: ref('baseline_distance')
        format: csv
        rows: |
          model,step,benchmark,baseline,metric,distance
          dips,0,b,human,ktcos,0.5
          dips,1,b,human,ktcos,0.3
          dips,2,b,human,ktcos,0.35
          dips,3,b,human,ktcos,0.3
          late,2,b,human,ktcos,0.35
          late,3,b,human,ktcos,0.3
          flat,0,b,human,ktcos,0.5
          flat,3,b,human,ktcos,0.49
      - input: ref('int_improvements')
        format: csv
        rows: |
          model,benchmark,baseline,metric,start_distance,final_distance,improvement_low
          dips,b,human,ktcos,0.5,0.3,0.1
          late,b,human,ktcos,0.5,0.3,0.1
          flat,b,human,ktcos,0.5,0.49,-0.01
    expect:
      format: csv
      rows: |
        model,step_50,step_50_or_earlier,step_90,tokens_90,step_90_or_earlier
        dips,1,false,3,30,false
        late,2,true,3,30,false
        flat,,,,,

  - name: holm_multiplies_by_rank_and_never_falls
    model: model_comparison
    given:
      - input: ref('int_final_differences')
        format: csv
        rows: |
          benchmark,metric,model_b,has_static,p_value
          b,ktcos,one,false,0.125
          b,ktcos,two,false,0.15625
          b,ktcos,three,false,0.75
          b,ktcos,four,false,
          b,ktcos,glove,true,0.625
          b,ktcos,ppmi,true,0.625
    expect:
      format: csv
      rows: |
        model_b,p_holm
        one,0.375
        two,0.375
        three,0.75
        four,
        glove,1
        ppmi,1
