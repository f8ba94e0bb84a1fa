servers:
  shop:
    type: sluice
    config: ../shop/tools.yaml
    env:
      SHOP_DATABASE: "{dir}/../../dist/shop.db"
    # Each trial has its own copy, so the agent can be given the power to do harm.
    write_mode: allowed
