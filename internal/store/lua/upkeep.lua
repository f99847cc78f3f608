-- Everything but visits, for either kind of tables. ARGV[4] names the operation.
-- The file before this one has defined `operations.tick`, `operations.touch` and `forget`.

local function empty()
  dropRows()
  size, earliest = {0, 0, 0, 0, 0}, {NEVER, NEVER, NEVER, NEVER, NEVER}
  holdUntil, lastCheckIn, nextRecovery, joinsTurnAt, tokensTaken, tokensAsOf, saturatedUntil = 0, 0, 0, 0, 0, 0, 0
  counters = {}
  resetFlow()
end

-- Tables that have lost a key, as to eviction, are lost tables.
local function intact()
  local expected = {[SEATS] = size[INSIDE] + size[CALLED], [LINE] = size[PRESENT] + size[AWAY], [READY] = size[PRESENT]}
  for set = INSIDE, READY do
    if call('ZCARD', KEYS[set]) ~= (size[set] or expected[set]) then return false end
  end
  return call('HLEN', KEYS[ROWS]) == expected[SEATS] + expected[LINE] + size[SPENT]
end

if not intact() then
  empty()
  epoch = now
  if knownCrowded == 1 then recoverFrom(knownEpoch) end
end

function operations.status()
  return {pack('<ddddd', size[CALLED], sum('entries', MINUTE), sum('out', round), sum('arrivals', MINUTE), now < saturatedUntil and 1 or 0)}
end

function operations.clear()
  empty()
  clearedAt, now = now, now + 1
end

-- Takes the table, as SEATS or LINE, identities, and whether to revoke. Returns for each whether it had a row there.
function operations.remove(from, ids, revoke)
  local found = {}
  for i = 1, #ids, 16 do
    local row = get(ids:sub(i, i + 15))
    local here = row and (row.state <= CALLED) == (tonumber(from) == SEATS)
    if here then
      delete(row)
      forget(row, revoke == 'true')
    end
    found[#found + 1] = here and '1' or '0'
  end
  return {table.concat(found)}
end

-- Returns the index of the first row listed, and then each row's identity and record.
function operations.list(from, span)
  local set = KEYS[tonumber(from)]
  local start, limit, continues, since, id = unpack('<ddBdc16', span)
  if continues == 1 then
    -- The row that was listed last may have gone, so a stand-in finds its rank. It sorts just after it.
    call('ZADD', set, since, id .. '+')
    start = start + call('ZRANK', set, id .. '+')
    call('ZREM', set, id .. '+')
  end
  local reply = {pack('<d', start)}
  for _, listed in ipairs(limit > 0 and call('ZRANGE', set, start, start + limit - 1) or {}) do
    reply[#reply + 1] = listed .. call('HGET', KEYS[ROWS], listed)
  end
  return reply
end

-- The keys of a room that is in use are given a new lease now and then.
if now - leasedAt >= MINUTE then keyMade, leasedAt = true, now end

local reply = operations[ARGV[4]](ARGV[5], ARGV[6], ARGV[7]) or {}
table.insert(reply, 1, finish())
return reply
