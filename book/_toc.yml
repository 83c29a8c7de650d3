format: jb-book
root: book/index
parts:
  - caption: Try it
    chapters:
      - file: book/playground
  - caption: Build
    chapters:
      - file: notebooks/01_sparse_rewards
      - file: notebooks/02_point_nav_her
      - file: notebooks/03_replay_buffer
      - file: notebooks/04_hindsight
      - file: notebooks/05_dqn_flips_bits
      - file: notebooks/06_ddpg_and_td3
  - caption: Reproduce
    chapters:
      - file: notebooks/07_td3_22_against_td3_23
      - file: notebooks/08_what_matters
      - file: notebooks/09_sac_on_fetch_reach
      - file: notebooks/10_fetch_pick_and_place
      - file: notebooks/11_pick_and_place_fast
  - caption: Use
    chapters:
      - file: notebooks/12_debugging
      - file: notebooks/13_limits
      - file: notebooks/14_your_own_task
  - caption: Reference
    chapters:
      - file: book/reference/claims
      - file: book/reference/results
      - file: book/reference/installing
      - file: book/reference/commands
      - file: book/reference/settings
      - file: book/reference/runs
      - file: book/reference/check
      - file: book/reference/health
      - file: book/reference/sweeps
      - file: book/reference/api
      - file: book/reference/glossary
      - file: book/reference/bibliography
      - file: book/reference/contributing
