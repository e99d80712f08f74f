-- Made-up page views, 2,000 a day. Whole-number arithmetic makes them the same on every engine.
with
    digits as (select * from (values (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) as t(d)),
    views as (
        select cast(a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d as bigint) as event_id
        from digits as a, digits as b, digits as c, digits as e, digits as f
    ),
    draws as (
        select
            event_id,
            (event_id * event_id % 999983 * 7919 + event_id * 104729) % 999983 % 1000 as choice,
            (event_id * event_id % 999979 * 611953 + event_id * 3571) % 999979 % 1000 as luck
        from views
        where event_id < 2000 * {{ var("days") }}
    ),
    -- A few products get most of the views
    visits as (
        select
            event_id,
            luck,
            cast(floor(event_id / 2000) as int) + 1 as day_number,
            cast(floor(choice * choice * choice / 5000000) as int) as product_id
        from draws
    )
select
    event_id,
    day_number,
    product_id,
    case when product_id % 2 = 0 then 'books' else 'games' end as category,
    luck < 30 + 60 * (product_id % 2) + product_id * 37 % 151 as bought
from visits
