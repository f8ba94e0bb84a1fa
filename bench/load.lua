-- For wrk. Each line of the input is a request body, a tab, and text that the right reply holds.
local requests, expected, threads, sent = {}, {}, {}, 0
wrong = 0

function setup(thread) table.insert(threads, thread) end

function init(args)
  for line in io.lines(args[1]) do
    local body, text = line:match("([^\t]*)\t(.*)")
    table.insert(requests, wrk.format("POST", nil, nil, body))
    table.insert(expected, text)
  end
end

function request()
  sent = sent + 1
  return requests[1 + (sent * 7919) % #requests]
end

-- A reply's JSON-RPC id is the number of its line. /api has none, so there any row will do.
function response(status, _, body)
  local id = tonumber(body:match('^{"jsonrpc":"2.0","id":(%d+)'))
  -- The expected row is mostly the last, and a search of the whole body would take time from the servers.
  local right = id and (body:find(expected[id], -600, true) or body:find(expected[id], 1, true))
    or not id and body:find('^{"result":"%[{')
  if status ~= 200 or not right then
    if wrong == 0 then io.write(status, " ", #body, " bytes: ", body:sub(1, 300), "\n") end
    wrong = wrong + 1
  end
end

function done(summary)
  local errors = summary.errors
  local failed = threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  io.write(string.format("rate %f wrong %d\n", summary.requests / summary.duration * 1e6, failed))
end
