# Scripts stand in for the models, so this runs offline. docs/evals.md shows how to name real ones.
orchestrator:
  agent_model: { type: scripted, script: scripts/careful-agent.yaml }
user_model: { type: scripted, script: scripts/user.yaml }
judge_model: { type: scripted, script: scripts/judge.yaml }
