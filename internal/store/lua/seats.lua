local COOKIE_SEEN, AWAITING_COOKIE, ON_PROBATION = 0, 1, 2
local BRIEF_SEAT, MAX_WAITERS = 30 * SECOND, 5e6
local BROWSE, POLL, PREFETCH = 0, 1, 2

-- The request at hand. It is one table for all of a call's, since garbage is what Lua is slow at.
local req = {}

-- Returns where the next one begins.
local function readRequest(raw, from)
  local hasTicket, hadRow, crowded, age, issued, seatUntil, placeUntil
  req.id, req.address, req.purpose, hasTicket, hadRow, crowded, age, req.epoch, issued, req.joined, req.entered, seatUntil, placeUntil, from =
    unpack('<c16c8BBBBddddddd', raw, from)
  req.hasTicket, req.hadRow, req.crowded, req.foreign = hasTicket == 1, hadRow == 1, crowded == 1, req.epoch ~= epoch
  req.seen, req.issued, req.seatUntil, req.forSeat, req.forPlace = now - age, issued, seatUntil, seatUntil, placeUntil
  if req.foreign and seatUntil > 0 then req.forSeat = seatUntil + floor((seatUntil - issued) / 2) end
  if req.foreign and placeUntil > 0 then req.forPlace = placeUntil + floor((placeUntil - issued) / 2) end
  return from
end

-- Returns the identity's row, and what the ticket is good for if there is none.
local function appraise()
  local row = get(req.id)
  -- A waiter's row holds whatever became of the ticket, and most requests are a waiter's.
  if row and row.state > CALLED and req.forSeat == 0 and not req.foreign then return row, false, false end
  local spent = size[SPENT] > 0 and call('HGET', KEYS[ROWS], 's' .. req.id)
  if spent and req.joined <= unpack('<d', spent) or req.issued <= clearedAt then return row, false, false end
  local forSeat, forPlace = now < req.forSeat, now < req.forPlace
  if req.foreign and req.crowded and (forSeat or forPlace) then recoverFrom(req.epoch) end
  return row, forSeat, forPlace
end

local function newSeat(id, joined)
  giveTurn()
  return {id = id, state = CALLED, since = now, at = 0, joined = joined, entered = 0, lastSeen = 0, ticketsLapse = 0,
    cookie = COOKIE_SEEN, address = NO_ADDRESS, source = source}
end

local function enter(row)
  row.state, row.at, row.entered, row.lastSeen = INSIDE, now + idleTimeout, now, now
  tally('entries')
end

local function restoredSeat()
  if req.foreign then tally('restored') end
  if not req.hadRow then return newSeat(req.id, req.joined) end
  return {id = req.id, state = INSIDE, since = now, at = max(req.seatUntil, min(req.forSeat, now + idleTimeout)),
    joined = req.joined, entered = req.entered, lastSeen = req.seen, ticketsLapse = now + abandonAfter * 1.5,
    cookie = COOKIE_SEEN, address = NO_ADDRESS}
end

local function stopAwaitingCookie(row)
  if row.cookie == AWAITING_COOKIE and call('HINCRBY', KEYS[COUNTS], 'a' .. row.address, '-1') <= 0 then
    call('HDEL', KEYS[COUNTS], 'a' .. row.address)
  end
  row.cookie, row.address = COOKIE_SEEN, NO_ADDRESS
end

local function prolong(row, seen)
  row.at = max(row.at, seen + (row.cookie == ON_PROBATION and BRIEF_SEAT or idleTimeout))
  row.lastSeen = max(row.lastSeen, seen)
end

-- Stores the row, and reports whether this request took the seat.
local function occupy(row)
  local entering = row.state == CALLED
  if entering then
    enter(row)
    row.ticketsLapse = now + abandonAfter * 1.5
  end
  if row.cookie == ON_PROBATION then row.at = max(row.at, row.entered + idleTimeout) end
  stopAwaitingCookie(row)
  if req.purpose == BROWSE then prolong(row, req.seen) end
  row.ticketsLapse = max(row.ticketsLapse, req.forSeat, req.forPlace)
  if row.lastSeen <= req.seen or not row.source then row.source = source end
  if gate ~= RELEASED or size[INSIDE] + size[CALLED] < MAX_WAITERS or row.filed then put(row) end
  return entering
end

local function endStay(row)
  delete(row)
  if row.cookie ~= ON_PROBATION then
    local keep = 1 - 1 / staysRemembered
    seatSeconds, stays = seatSeconds * keep + min(row.at - row.since, idleTimeout) / SECOND, stays * keep + 1
  end
  stopAwaitingCookie(row)
  if row.ticketsLapse > now then
    size[SPENT] = size[SPENT] + call('ZADD', KEYS[SPENT], 'GT', row.ticketsLapse, row.id)
    earliest[SPENT], keyMade = min(earliest[SPENT], row.ticketsLapse), keyMade or size[SPENT] == 1
    call('HSET', KEYS[ROWS], 's' .. row.id, pack('<d', row.joined))
  end
end
