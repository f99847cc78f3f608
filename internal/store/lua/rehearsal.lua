-- The part of upkeep.lua that is a rehearsal's own. Its visitors are rows of the queue.

local PACED, HELD_BY_RATES = AWAY, PRESENT
local MAX_REHEARSED, TICK_BATCH = 1e6, 128

local operations = {}

local function paceOne()
  if size[HELD_BY_RATES] == 0 or not paceAllows() then return false end
  local row = firstPresent()
  giveTurn()
  tally('entries')
  row.state = PACED
  put(row)
  return true
end

function operations.tick()
  for _ = 1, TICK_BATCH do
    local id = due(PACED, now - idleTimeout) or due(HELD_BY_RATES, now - idleTimeout)
    if id then delete(get(id)) elseif not paceOne() then return end
  end
  return {'more'}
end

-- Takes sightings: an identity, the one it may have had before, its age, and whether it may be new.
function operations.touch(sightings)
  local from = 1
  while from <= #sightings do
    local id, formerly, age, mayBeNew
    id, formerly, age, mayBeNew, from = unpack('<c16c16dB', sightings, from)
    local row = get(id)
    if not row and mayBeNew == 1 then
      row = get(formerly)
      if row then
        delete(row)
        row.id = id
      end
    end
    if row then
      row.at, row.source = max(row.at, now - age), source
      put(row)
    elseif mayBeNew == 1 and size[PACED] + size[HELD_BY_RATES] >= MAX_REHEARSED then
      saturatedUntil = now + idleTimeout
    elseif mayBeNew == 1 then
      tally('arrivals')
      put({id = id, state = HELD_BY_RATES, since = now - age, at = now - age, missedTurn = 0, source = source})
      paceOne()
    end
  end
end

local function forget() end
