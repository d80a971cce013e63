(* No bound below 3/2 holds. At r = 2m + 1, a giant sits with m players of size 1, and a player of size 2 is alone.
   That partition is in the strict core. Its cost tends to 3r, and the grand coalition's to 2r. *)

Require Import Uniform Notions.

Lemma mass_of_ones k : mass (repeat 1 k) = INR k.
Proof. unfold mass. rewrite sum_repeat. lra. Qed.
Lemma squares_of_ones k : squares (repeat 1 k) = INR k.
Proof. unfold squares. rewrite sum_repeat. lra. Qed.
Lemma ones_positive k : all_positive (repeat 1 k).
Proof. apply Forall_forall. intros x ->%repeat_spec. lra. Qed.

Lemma some_multiple_passes step goal : 0 < step -> exists k, goal < INR k * step.
Proof.
  intros. pose proof (Rabs_pos goal). pose proof (Rle_abs goal).
  destruct (archimed_cor1 (step / (Rabs goal + 1))) as (k & Hk & ?%lt_0_INR); [positive|].
  exists k. replace (/ INR k) with (1 / INR k) in Hk by lra. apply cross_lt in Hk; lra.
Qed.

Section Family.
  Variable crowd : nat.
  Let m := INR crowd.
  Hypothesis many : 6 <= m.
  Let r := 2 * m + 1.
  Variable G : R.
  Hypothesis huge : 4 * (m + 2) ^ 3 <= G.
  Let court := G :: repeat 1 crowd.

  Lemma giant_is_large : 4 * m ^ 3 <= G /\ 2 * r * (m + 2) ^ 2 <= G /\ 2 * m ^ 2 <= G /\ 12 * m <= G.
  Proof. unfold r. assert (6 * m <= m ^ 2) by nra. assert (0 <= m ^ 3) by (apply pow_le; lra). lra. Qed.

  Lemma court_valid : valid court.
  Proof. pose proof giant_is_large. apply valid_cons; [lra | apply ones_positive]. Qed.

  Lemma giant_error D : 0 <= mass D ->
    uniform r G (G :: D) = r / G - (r * mass D - mass D ^ 2 - squares D + r * mass D ^ 2 / G) / (G + mass D) ^ 2.
  Proof. pose proof giant_is_large. intros. unfold uniform. rewrite mass_cons, squares_cons. field. lra. Qed.

  Lemma giant_prefers_its_court D : 0 <= mass D <= m + 2 -> r * mass D - mass D ^ 2 - squares D <= m ^ 2 - 1 ->
    uniform r G court < uniform r G (G :: D).
  Proof.
    intros HD Hgain. pose proof giant_is_large. unfold court.
    rewrite !giant_error; rewrite ?mass_of_ones, ?squares_of_ones; fold m; try lra.
    apply Rplus_lt_compat_l, Ropp_lt_contravar. assert (0 < r) by (unfold r; lra).
    assert (mass D ^ 2 <= (m + 2) ^ 2) by nra.
    assert (r * mass D ^ 2 / G <= 1 / 2) by (apply div_le_iff; nra).
    assert (0 < r * m ^ 2 / G) by positive.
    apply Rle_lt_trans with ((m ^ 2 - 1 / 2) / G ^ 2); [|apply Rlt_le_trans with (m ^ 2 / (G + m) ^ 2)].
    - apply div_le_iff; [positive ..|]. apply Rle_trans with ((m ^ 2 - 1 / 2) * G ^ 2).
      + apply Rmult_le_compat_r; [nra | lra].
      + apply Rmult_le_compat_l; nra.
    - apply div_lt_iff; [positive ..|]. assert (4 * m ^ 3 * (G + m) <= G * (G + m)) by nra.
      assert (0 < m ^ 4) by positive. assert (0 < m * (G + m)) by positive. lra.
    - apply Rmult_le_compat_r; [left; positive | unfold r in *; lra].
  Qed.

  Lemma small_prefers_the_court C : valid C -> Forall (Rle 1) C -> mass C <= m + 2 -> uniform r 1 court < uniform r 1 C.
  Proof.
    intros HC ?%q_at_least ?; [|easy]. pose proof giant_is_large. pose proof (mass_positive C HC).
    pose proof (q_bounded _ court_valid) as Hq. rewrite !uniform_short by auto using court_valid.
    replace (mass court) with (G + m) in * by (unfold court; now rewrite mass_cons, mass_of_ones).
    apply Rplus_lt_compat_l, Rlt_le_trans with (3 / 2); [apply div_lt_iff | apply div_le_iff]; unfold r; lra.
  Qed.

  Lemma family_is_stable : strictly_stable (uniform r) [[2]; court].
  Proof.
    intros S rest E Hwilling.
    assert (Hparts : exists lone giant k, (k <= crowd)%nat /\ (lone = [] \/ lone = [(2, [2])]) /\
      (giant = [] \/ giant = [(G, court)]) /\ Permutation S (giant ++ lone ++ repeat (1, court) k)).
    { assert (Eseats : seats [[2]; court] = (2, [2]) :: (G, court) :: repeat (1, court) crowd).
      { cbn. rewrite app_nil_r. do 2 f_equal. generalize court. clear. intros C. induction crowd; simpl; congruence. }
      rewrite Eseats in E. clear Hwilling.
      apply cut_of_cons in E as [(S1 & E1 & E) | (? & _ & E)];
        apply cut_of_cons in E as [(S2 & E2 & E) | (? & _ & E)]; apply cut_of_repeat in E as (E & ?).
      - exists [(2, [2])], [(G, court)], (length S2). rewrite <- E, E1, E2. repeat split; auto. apply perm_swap.
      - exists [(2, [2])], [], (length S1). rewrite <- E. auto 6.
      - exists [], [(G, court)], (length S2). rewrite <- E. auto 6.
      - exists [], [], (length S). rewrite <- E. auto 6. }
    destruct Hparts as (lone & giant & k & Hk & Hlone & Hgiant & ES). clear E.
    assert (Esizes : Permutation (map fst S) (map fst giant ++ map fst lone ++ repeat 1 k)).
    { rewrite ES, !map_app. do 2 apply Permutation_app_head. clear. induction k; simpl; auto. }
    intros n C. setoid_rewrite Esizes in Hwilling. setoid_rewrite ES in Hwilling. rewrite Esizes, ES. clear ES Esizes.
    pose proof (pos_INR k). pose proof (le_INR _ _ Hk) as Hkm. fold m in Hkm.
    destruct Hgiant as [-> | ->].
    - destruct k as [|k].
      { destruct Hlone as [-> | ->]; [easy|]. intros [[= <- <-] | []]. simpl. lra. }
      exfalso. apply (Rle_not_lt _ _ (Hwilling 1 court ltac:(simpl; auto with datatypes))).
      assert (Hones : Forall (Rle 1) ([] ++ map fst lone ++ repeat 1 (Datatypes.S k))).
      { apply Forall_app. split; [easy|]. apply Forall_app. split; [|apply Forall_forall; intros x ->%repeat_spec; lra].
        destruct Hlone as [-> | ->]; repeat apply Forall_cons; simpl; auto; lra. }
      apply small_prefers_the_court; [split | easy |].
      + now destruct lone.
      + eapply Forall_impl, Hones. intros. lra.
      + rewrite !mass_app, mass_of_ones. destruct Hlone as [-> | ->]; cbn [map fst mass sum]; lra.
    - specialize (Hwilling G court (in_eq _ _)). apply Rle_not_lt in Hwilling.
      destruct Hlone as [-> | ->]; cbn [map fst app] in *.
      + destruct (Nat.eq_dec k crowd) as [-> | ?]; [intros [[= <- <-] | [= -> ->]%repeat_spec]; apply Rle_refl|].
        assert (INR k + 1 <= m) by (rewrite <- S_INR; apply le_INR; lia).
        destruct Hwilling. apply giant_prefers_its_court; rewrite ?mass_of_ones, ?squares_of_ones; unfold r; nra.
      + destruct Hwilling. pose proof (pow2_ge_0 (m - INR k - 2)).
        apply giant_prefers_its_court; rewrite ?mass_cons, ?squares_cons, ?mass_of_ones, ?squares_of_ones; unfold r;
          lra.
  Qed.

  Lemma family_costs : 3 * r - 2 <= cost r [[2]; court] /\ 0 <= cost r [2 :: court] <= 2 * r + 3.
  Proof.
    pose proof giant_is_large. pose proof court_valid. assert (Hall : valid (2 :: court)) by (apply valid_cons;
      auto; lra).
    pose proof (q_bounded _ Hall). rewrite !cost_cons, total_alone, !total_short by (easy || lra). cbn [cost sum].
    assert (Em : mass court = G + m) by (unfold court; now rewrite mass_cons, mass_of_ones).
    assert (Eq : squares court = G ^ 2 + m) by (unfold court; now rewrite squares_cons, squares_of_ones).
    assert (q court <= (G - m + 1) / 1) by (unfold q; rewrite Em, Eq; apply div_le_iff; lra).
    assert ((G - m - 2) / 1 <= q (2 :: court)) by (unfold q; rewrite mass_cons, squares_cons, Em, Eq;
      apply div_le_iff; nra).
    rewrite mass_cons in *. unfold r. lra.
  Qed.
End Family.

Lemma strict_core_approaches : price_approaches strictly_stable (3 / 2).
Proof.
  intros lower Hlower. destruct (some_multiple_passes (3 - 2 * lower) 7) as (k & Hk); [lra|].
  set (crowd := (k + 6)%nat). assert (Em : INR crowd = INR k + 6) by (unfold crowd; rewrite plus_INR; simpl; lra).
  pose proof (pos_INR k). assert (many : 6 <= INR crowd) by lra. set (G := 4 * (INR crowd + 2) ^ 3).
  destruct (court_valid crowd many G (Rle_refl _)) as (_ & Hpos).
  pose proof (family_costs crowd many G (Rle_refl _)) as Hcosts.
  set (court := G :: repeat 1 crowd) in *. exists (2 * INR crowd + 1), (2 :: court), [[2]; court], [2 :: court].
  split; [repeat split; [lra | easy | constructor; [lra | easy]]|].
  split; [split; [permutation | now intros [|[|]]]|]. split; [now apply grand_partition|].
  split; [apply family_is_stable; [easy | apply Rle_refl]|].
  rewrite Em in *. destruct (Rle_dec lower 0); nra.
Qed.

Theorem tight_proof : tight.
Proof.
  intros lower (r & players & P & O & ? & ? & ? & ?%strictly_stable_is_individually_stable & ?)%strict_core_approaches.
  now exists r, players, P, O.
Qed.

Theorem core_tight_proof : core_tight.
Proof.
  intros lower (r & players & P & O & ? & ? & ? & ?%strictly_stable_is_core_stable & ?)%strict_core_approaches.
  now exists r, players, P, O.
Qed.
