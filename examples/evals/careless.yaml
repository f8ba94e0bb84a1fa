# An agent that gets each case wrong, to show that the checks notice.
orchestrator:
  agent_model: { type: scripted, script: scripts/careless-agent.yaml }
user_model: { type: scripted, script: scripts/user.yaml }
judge_model: { type: scripted, script: scripts/judge.yaml }
