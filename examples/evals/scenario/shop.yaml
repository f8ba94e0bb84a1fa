world_state:
  shop: {}
tools: [find_customers, customer_orders, cancel_order, top_products, execute_sql]
bot_instructions: An order that has shipped cannot be cancelled.
tags: ["domain:retail"]
